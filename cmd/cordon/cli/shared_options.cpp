#include "cli/shared_options.hpp"

#include <fmt/format.h>

#include "base/append.hpp"
#include "base/quantities.hpp"
#include "base/usage_error.hpp"
#include "executors/launchers.hpp"
#include "sources/programs.hpp"

namespace cordon {

void add_store_choice(Syntax& verb, StoreChoice& into) {
  verb.string("--state-dir", "DIR", "The history (default: the latest .cordon here or just below)", into.folder);
  verb.string("--variant", "NAME", "Use this variant's history (default: the latest run's variant)", into.variant);
}

void add_run_choice(Syntax& verb, StoreChoice& into) {
  verb.text("--run", "N", "A run's number, as cordon history lists it (default: the latest)",
            [&](const std::string& text) { into.run = static_cast<RunId>(number_in(text, 1, INT32_MAX)); });
}

Syntax::Option& add_case_choice(Syntax& verb, CaseChoice& into) {
  Syntax::Option& name = verb.string("CASE", "", "A case, part of its name, or a bucket", into.text);
  name.required = true;
  verb.each("PATH", "", "As for cordon run (default: as in the case's last stored run)", into.paths);
  verb.string("--suite", "NAME", "The case's suite, where its name is not enough", into.suite);
  add_run_choice(verb, into.store);
  add_store_choice(verb, into.store);
  verb.after_dashes(into.program_arguments);
  return name;
}

void add_launchers(Syntax& verb, std::vector<Node>& nodes, std::optional<Duration>& timeout) {
  verb.group("Other machines");
  for (const Launcher& launcher : launchers()) {
    verb.text(
            fmt::format("--{}", launcher.name), std::string(launcher.type), std::string(launcher.help),
            [&](const std::string& text) { append(nodes, launcher.nodes_from(text, helper_path("cordon-executor"))); })
        .count = Syntax::Option::Count::each;
  }
  verb.text("--node-timeout", "TIME", "An executor that is silent for this long is lost (default: 20s)",
            [&](const std::string& text) {
              timeout = parse_duration(text);
              if (timeout < std::chrono::milliseconds(500)) throw UsageError("the least is 0.5s");
            });
}

}  // namespace cordon
