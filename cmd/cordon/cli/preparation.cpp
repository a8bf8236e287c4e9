#include "cli/preparation.hpp"

#include <fmt/core.h>

#include <set>

#include "isolation/processors.hpp"
#include "suite/programs.hpp"
#include "suite/usage_error.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

std::string directory_for(const std::string& option) {
  if (option == "private") return {};
  std::error_code error;
  if (!fs::is_directory(option, error)) throw UsageError(fmt::format("--cwd: {} is not a folder", option));
  return fs::canonical(option);
}

void apply_options(const Arguments& arguments, Entry& entry) {
  entry.program.arguments = arguments.program_arguments;
  entry.program.framework = arguments.framework;
  entry.program.directory = directory_for(arguments.directory.value_or("."));
  Policy& policy = entry.policy;
  policy.timeout = arguments.timeout.value_or(policy.timeout);
  policy.grace = arguments.grace.value_or(policy.grace);
  policy.isolation = arguments.isolation.value_or(policy.isolation);
  policy.retries = arguments.retries.value_or(policy.retries);
  policy.repeat = arguments.repeat.value_or(policy.repeat);
}

}  // namespace

Preparation prepare(const Arguments& arguments) {
  if (arguments.paths.empty()) throw UsageError("name a test program to run");
  Preparation preparation{{}, arguments.run};
  std::set<std::string> suites;
  for (const std::string& path : arguments.paths) {
    Entry entry = entry_for_program(path, fs::current_path());
    apply_options(arguments, entry);
    if (suites.insert(entry.suite).second) preparation.entries.push_back(std::move(entry));
  }
  RunOptions& options = preparation.options;
  options.slots = arguments.jobs.value_or(usable_processors());
  options.executor =
      fs::read_symlink("/proc/self/exe").parent_path().parent_path() / CORDON_LIBEXEC / "cordon-executor";
  return preparation;
}

}  // namespace cordon
