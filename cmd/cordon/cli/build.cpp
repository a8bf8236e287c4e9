#include "cli/build.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "isolation/descriptor.hpp"
#include "suite/usage_error.hpp"

namespace cordon {

void build(std::vector<std::string> command, const std::filesystem::path& folder) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  pid_t child = 0;
  const int error = posix_spawnp(&child, words.front(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw UsageError(fmt::format("cannot build with {}: {}", command.front(), std::strerror(error)));
  int status = 0;
  checked("waiting for the build", [&] { return waitpid(child, &status, 0); });
  if (status != 0) throw UsageError("the build failed, so no test was run");
}

}  // namespace cordon
