// The factory behind `cordon explore`: it takes each step of an exploration in turn.
#include <fmt/format.h>

#include "base/append.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "generate/code/case_writer.hpp"
#include "generate/explore/driver_build.hpp"
#include "generate/explore/sequence_case.hpp"
#include "generate/explore/summary.hpp"
#include "isolation/scratch.hpp"
#include "run/runner.hpp"
#include "sources/programs.hpp"

namespace cordon {
namespace exploring {
namespace {

namespace fs = std::filesystem;

void require_callable(const Api& api, const Library& library, const Settings& settings) {
  const auto is_callable = [](const Operation& one) { return one.is_target && one.obstacle.empty(); };
  if (std::ranges::any_of(api.operations, is_callable)) return;
  Obstacles obstacles = library.obstacles();
  for (const Operation& one : api.operations) {
    if (one.is_target) obstacles[signature_text(one.function)] = one.obstacle;
  }
  if (obstacles.empty())
    throw UsageError(fmt::format(
        "the debug information of {} describes no function that the headers declare; check --header, and build with -g",
        settings.library.string()));
  std::string lines;
  for (const auto& [name, why] : obstacles) lines += fmt::format("\n  {}: {}", printable(name), printable(why));
  throw UsageError("no function can be called:" + lines);
}

std::vector<std::string> build_words(const TestFile& test, const Library& library, const fs::path& source,
                                     const fs::path& program) {
  std::vector<std::string> words{"-g", source, "-o", program};
  append(words, library.link_words());
  append(words, test.libraries());
  return words;
}

// Builds the cases as the user would, and runs each. Returns lines for the user.
std::string check_cases(TestFile test, std::span<const TestCase> cases, const Library& library,
                        const Settings& settings, const fs::path& folder) {
  test.has_main = true;
  const std::array file{
      GeneratedFile{folder / (std::string("test") + library.compiler().extension()), test.text(cases)}};
  write_generated_files(file, false);
  const Compiler::Outcome built = library.compiler().run(build_words(test, library, file[0].path, folder / "test"));
  if (!built.is_success)
    return fmt::format("The test is unchecked, since it could not be built: {}\n", built.first_error());
  Entry entry = entry_for_program(folder / "test", folder);
  entry.program.directory.clear();
  entry.policy = settings.policy;
  entry.policy.isolation = Isolation::per_case;
  RunOptions options = settings.run;
  options.gets_second_opinions = false;
  const RunResult result = run_entries({entry}, options, {}).result;
  if (result.signal != 0) throw Interrupted(result.signal);
  std::string lines;
  for (const SuiteResult& suite : result.suites) {
    for (const CaseResult& one : suite.cases) {
      if (one.status() == Status::passed)
        lines += fmt::format(
            "{} passed when it was built as a test. Its fault may depend on the layout of memory; try "
            "-fsanitize=address.\n",
            one.name);
    }
  }
  return lines.empty() ? "Checked: each case fails when it is built as a test.\n" : lines;
}

FactoryOutput explore(const FactoryRequest& request, const Settings& settings) {
  const TemporaryFolder folder;
  settings.show_progress("reading " + printable(settings.library.string()));
  const Library library(settings.library, request, folder.path());
  Api api = describe_api(library.functions(), settings);
  require_callable(api, library, settings);
  settings.show_progress("compiling the driver");
  const fs::path driver = build_driver(api, library, folder.path());
  require_callable(api, library, settings);

  std::optional<DriverRunner> runner(std::in_place, api, settings, driver);
  const SearchResult searched = search(api, settings, *runner);
  const Findings findings = examine(api, settings, *runner, searched);
  runner.reset();
  FactoryOutput output{.advice = summary_text(api, library.obstacles(), settings, searched, findings)};
  if (findings.faults.empty()) return output;

  std::set<std::string> callbacks;
  std::vector<TestCase> cases;
  cases.reserve(findings.faults.size());
  for (const Finding& finding : findings.faults)
    cases.push_back(case_for(api, finding, library.compiler().language(), callbacks));
  const auto test_at = [&](const fs::path& place) {
    TestFile test{request.framework, library.headers().includes(place), request.has_main};
    for (const std::string& text : callbacks) test.includes += text;
    return test;
  };
  settings.show_progress("checking the test");
  output.advice += check_cases(test_at({}), cases, library, settings, folder.path());
  const fs::path& file = request.location;
  const TestFile test = test_at(file);
  output.files = {{file, test.text(cases)}};
  const fs::path program = fs::path(file).replace_extension(file.has_extension() ? "" : "out");
  if (request.has_main)
    output.commands = {library.compiler().command(build_words(test, library, file, program)),
                       {"cordon", "run", program}};
  return output;
}

}  // namespace
}  // namespace exploring

FactoryOutput explore_factory(const FactoryRequest& request) {
  if (request.exploration == nullptr) throw UsageError("a library is explored by `cordon explore`");
  return exploring::explore(request, *request.exploration);
}

}  // namespace cordon
