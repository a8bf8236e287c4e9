#include "sources/tree_entry.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "isolation/environment.hpp"

namespace cordon {
namespace {

// Leaves the path as it is if there is no such file.
bool locate_program(Program& program) {
  Environment environment = Environment::of_this_process();
  environment.apply(program.environment);
  const std::filesystem::path found = environment.find_program(program.path, program.directory);
  if (std::error_code error; found.is_relative() || !exists(found, error)) return false;
  program.path = found;
  return true;
}

}  // namespace

Entry whole_program_entry(const std::string& name, const RunnerRules& rules) {
  Entry entry{.suite = name, .name = name, .rules = rules};
  entry.program.keep_arguments = true;
  entry.policy.timeout_per_case = false;
  entry.policy.isolation = Isolation::program;
  entry.policy.restarts_after_crash = true;
  return entry;
}

void require_built_program(Entry& entry, std::vector<std::string> other_files) {
  locate_program(entry.program);
  entry.on_turn = [other_files = std::move(other_files)](Entry& due) {
    const auto lacks = [&](std::string_view what, const std::string& path) {
      due.make_unusable(fmt::format("cannot find the {} {}; build it first, or use --build", what, path));
    };
    if (!locate_program(due.program)) return lacks("program", due.program.path);
    for (const std::string& file : other_files) {
      if (std::error_code error; !std::filesystem::exists(file, error)) return lacks("dependency", file);
    }
  };
}

}  // namespace cordon
