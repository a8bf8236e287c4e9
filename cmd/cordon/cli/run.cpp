#include "cli/preparation.hpp"
#include "cli/verbs.hpp"

namespace cordon {

int run_verb(const Arguments& arguments) {
  Preparation preparation = prepare(arguments);
  preparation.options.keeps_output = !arguments.reports.json.empty() || !arguments.reports.junit.empty();
  const auto observers = make_observers(arguments.reports);
  return exit_status(run_entries(preparation.entries, preparation.options, observers));
}

}  // namespace cordon
