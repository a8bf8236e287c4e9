// cordon run.
#include "cli/commands/list.hpp"
#include "cli/verbs.hpp"
#include "workflow/running.hpp"
#include "workflow/start_mark.hpp"

namespace cordon {

int run_verb(const Invocation& invocation) {
  const auto marks = invocation.inspect ? std::vector<std::filesystem::path>() : mark_start(invocation.words);
  auto arguments = parse_arguments(invocation, Arguments::Verb::run);
  if (!arguments || arguments->verb == Arguments::Verb::list) {
    remove_start_marks(marks);
    return arguments ? list_cases(*arguments) : 0;
  }
  arguments->start_marks = marks;
  return exit_status(*run_cases(*arguments));
}

}  // namespace cordon
