#include "sources/build_command.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "base/usage_error.hpp"
#include "isolation/descriptor.hpp"

namespace cordon {

void build(std::vector<std::string> command, const std::filesystem::path& folder) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  // Only glibc 2.29 and later can have the child change its folder.
  const Descriptor here(checked("opening the current folder", [] { return open(".", O_PATH | O_CLOEXEC); }));
  pid_t child = 0;
  const int error = chdir(folder.c_str()) != 0
                        ? errno
                        : posix_spawnp(&child, words.front(), &actions, nullptr, words.data(), environ);
  checked("returning to the current folder", [&] { return fchdir(here.get()); });
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw UsageError(fmt::format("cannot build with {}: {}", command.front(), std::strerror(error)));
  int status = 0;
  checked("waiting for the build", [&] { return waitpid(child, &status, 0); });
  if (status != 0) throw UsageError("the build failed, so no test was run");
}

}  // namespace cordon
