// Factories that users put on the PATH.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "base/usage_error.hpp"
#include "generate/factory.hpp"
#include "isolation/descriptor.hpp"
#include "isolation/environment.hpp"
#include "isolation/spawn.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "cordon-new-";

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

// The plug-in keeps the terminal, so that it can ask questions.
std::string output_of(const fs::path& program, const FactoryRequest& request) {
  std::vector<std::string> command{program};
  if (!request.name.empty()) command.push_back(request.name);
  command.insert(command.end(), request.words.begin(), request.words.end());
  const Descriptor output = make_memory_file("plug-in");
  const auto [status, failure] = run_and_wait({.command = command,
                                               .environment = environment_for(request),
                                               .out = output.get(),
                                               .err = STDERR_FILENO,
                                               .in = STDIN_FILENO,
                                               .in_foreground = true});
  if (failure) throw UsageError(*failure);
  if (status != 0) {
    throw UsageError(fmt::format("{} ended with {} {}, so its output was not kept", program.string(),
                                 WIFEXITED(status) ? "status" : "signal",
                                 WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status)));
  }
  const std::optional<std::string> text = read_file(fmt::format("/proc/self/fd/{}", output.get()));
  if (!text) throw_system_error("reading a factory's output");
  return *text;
}

FactoryOutput run_plug_in(const fs::path& program, const FactoryRequest& request) {
  std::string text = output_of(program, request);
  if (text.empty()) return {};
  const fs::path file = request.location.empty() ? "-" : request.file_or(fs::path(request.name).filename());
  return {{{file, std::move(text)}}};
}

}  // namespace

void add_plug_ins(std::vector<Factory>& into) {
  std::istringstream folders(Environment::of_this_process().get("PATH").value_or(""));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
      const fs::path& path = entry.path();
      if (!path.filename().string().starts_with(prefix) || path.filename() == prefix) continue;
      if (!entry.is_regular_file(unreadable) || access(path.c_str(), X_OK) != 0) continue;
      const std::string name = path.filename().string().substr(prefix.size());
      if (std::ranges::count(into, name, &Factory::name) == 0)
        into.push_back({name, path, std::bind_front(run_plug_in, path)});
    }
  }
}

}  // namespace cordon
