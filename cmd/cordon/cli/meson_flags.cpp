#include "cli/meson_flags.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "base/append.hpp"
#include "base/quantities.hpp"
#include "base/usage_error.hpp"
#include "sources/programs.hpp"

namespace cordon {

void add_meson_flags(Syntax& verb, Arguments& into) {
  verb.group("As for meson test");
  MesonOptions& meson = into.sources.meson;
  verb.string("--setup", "NAME", "A test setup", meson.setup);
  verb.each("--suite", "SUITE", "Entries in this Meson suite or project", meson.suites);
  verb.each("--no-suite", "SUITE", "Leave out entries in this Meson suite or project", meson.excluded_suites);
  verb.text("-t,--timeout-multiplier", "FACTOR", "Replaces the test setup's; 0 means no timeouts",
            [&](const std::string& text) {
              meson.timeout_multiplier = number_from<double>(text);
              if (!std::isfinite(meson.timeout_multiplier.value_or(NAN)))
                throw UsageError(fmt::format("'{}' is not a number", text));
            });
  verb.text("--test-args", "WORDS", "The same as words after --",
            [&](const std::string& text) { append(into.program_arguments, split_words(text)); });
  verb.action("--print-errorlogs,--no-rebuild", "Accepted and ignored: cordon does this by default", [] {});
  verb.alias("--num-processes", "--jobs");
  verb.refuse("--list", "use `cordon list`");
  verb.refuse("--maxfail", "--fail-fast stops at the first failure");
  verb.refuse("--slice", "use --shard");
  verb.refuse("--exclude", "use -k 'not NAME'");
  verb.refuse("--gdb,--gdb-path,--interactive", "`cordon debug` runs a case under a debugger");
  verb.refuse("--logbase,--no-stdsplit,--max-lines", "write a report with --json or --junit");
  verb.refuse("--benchmark", "run benchmarks with meson test");
}

void take_meson_folder(Arguments& arguments) {
  std::string& value = arguments.sources.ctest.configuration;
  if (!value.empty() && meson_source.open(value, {})) arguments.paths.push_back(std::exchange(value, {}));
}

}  // namespace cordon
