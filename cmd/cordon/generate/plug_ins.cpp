// Factories that users put on the PATH.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "base/usage_error.hpp"
#include "generate/factory.hpp"
#include "isolation/descriptor.hpp"
#include "isolation/environment.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "cordon-new-";

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::transform(words.begin(), words.end(), pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

std::vector<std::string> environment_for(const FactoryRequest& request) {
  Environment environment = Environment::of_this_process();
  environment.apply(std::vector{
      "CORDON_NEW_NAME=" + request.name,
      "CORDON_NEW_OUTPUT=" + request.location.string(),
      fmt::format("CORDON_NEW_TAGS={}", fmt::join(request.tags, "\n")),
      "CORDON_NEW_FIXTURE=" + request.fixture,
      fmt::format("CORDON_NEW_HEADERS={}", fmt::join(request.headers, "\n")),
      fmt::format("CORDON_NEW_MAIN={:d}", request.has_main),
      "CORDON_NEW_INPUTS=" + request.inputs.string(),
  });
  return environment.entries();
}

class PlugIn final : public Factory {
 public:
  explicit PlugIn(fs::path program) : program_(std::move(program)) {}

  [[nodiscard]] std::string name() const override { return program_.filename().string().substr(prefix.size()); }
  [[nodiscard]] std::string summary() const override { return program_; }

  [[nodiscard]] FactoryOutput make(const FactoryRequest& request) const override {
    std::string text = output_for(request);
    if (text.empty()) return {};
    const fs::path file = request.location.empty() ? "-" : request.file_or(fs::path(request.name).filename());
    return {{{file, std::move(text)}}};
  }

 private:
  // It keeps the terminal, so that it can ask questions.
  [[nodiscard]] std::string output_for(const FactoryRequest& request) const {
    std::vector<std::string> command{program_};
    if (!request.name.empty()) command.push_back(request.name);
    command.insert(command.end(), request.words.begin(), request.words.end());
    std::vector<std::string> environment = environment_for(request);
    const Descriptor output = make_memory_file("plug-in");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
    pid_t child = 0;
    const int error = posix_spawn(&child, program_.c_str(), &actions, nullptr, pointers_to(command).data(),
                                  pointers_to(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw UsageError(fmt::format("cannot run {}: {}", program_.string(), std::strerror(error)));
    int status = 0;
    checked("waiting for a factory", [&] { return waitpid(child, &status, 0); });
    if (status != 0) {
      throw UsageError(fmt::format("{} ended with {} {}, so its output was not kept", program_.string(),
                                   WIFEXITED(status) ? "status" : "signal",
                                   WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status)));
    }
    const std::optional<std::string> text = read_file(fmt::format("/proc/self/fd/{}", output.get()));
    if (!text) throw_system_error("reading a factory's output");
    return *text;
  }

  fs::path program_;
};

}  // namespace

void add_plug_ins(std::vector<std::unique_ptr<Factory>>& into) {
  std::istringstream folders(Environment::of_this_process().get("PATH").value_or(""));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
      const fs::path& path = entry.path();
      if (!path.filename().string().starts_with(prefix) || path.filename() == prefix) continue;
      if (!entry.is_regular_file(unreadable) || access(path.c_str(), X_OK) != 0) continue;
      auto plug_in = std::make_unique<PlugIn>(path);
      if (std::none_of(into.begin(), into.end(), [&](const auto& other) { return other->name() == plug_in->name(); }))
        into.push_back(std::move(plug_in));
    }
  }
}

}  // namespace cordon
