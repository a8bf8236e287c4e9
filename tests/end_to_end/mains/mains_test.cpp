// Programs with a `main` of their own: cordon's verdicts must be those of bare runs.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/adapter.hpp"
#include "support/catch.hpp"
#include "support/cordon.hpp"

namespace cordon::testing {
namespace {

constexpr std::array case_names{"first", "second", "third", "fourth", "fifth", "slow"};

enum class Way : std::uint8_t { directly, by_exec, whole_entry, discovered_entries };

bool is_gtest(const std::string& program) { return contains(program, "gtest"); }

// As each framework's CMake module writes them. Boost has none, so projects write theirs by hand.
Words selecting(const std::string& program, const std::string& name) {
  if (is_gtest(program)) return {"--gtest_filter=Six." + name, "--gtest_also_run_disabled_tests"};
  if (contains(program, "doctest")) return {"--test-case=" + name};
  return {contains(program, "boost") ? "--run_test=" + name : name};
}

std::string add_test(const std::string& name, const Words& command) {
  std::string line = "add_test(" + name;
  for (const std::string& word : command) line += " \"" + word + "\"";
  return line + ")\n";
}

Words command_for(const std::string& program, const std::string& name) {
  Words command = selecting(program, name);
  command.insert(command.begin(), subject(program));
  return command;
}

RunOutcome run_tree(const std::string& tests, const std::string& habits, Words arguments = {}) {
  const Workspace workspace;
  workspace.write("unit_tests.cmake", tests);
  workspace.write("CTestTestfile.cmake", "include(unit_tests.cmake)\n");
  arguments.insert(arguments.end(), {"-j1", "."});
  return run_cordon(workspace, arguments, {"HABITS=" + habits});
}

RunOutcome run_mains(const std::string& program, const std::string& habits, Way way) {
  if (way == Way::whole_entry) return run_tree(add_test("whole", {subject(program)}), habits);
  if (way != Way::discovered_entries) {
    return run_cordon({subject(program), "-j1", "--launch", way == Way::by_exec ? "exec" : "auto"},
                      {"HABITS=" + habits});
  }
  std::string tests;
  for (const std::string name : case_names) {
    if (name != "slow" || !contains(habits, "filter")) tests += add_test(name, command_for(program, name));
  }
  return run_tree(tests, habits);
}

// Of the cases that ran.
Verdicts statuses_of(const RunOutcome& run) {
  Verdicts statuses;
  for (const ReportedSuite& suite : run.suites) {
    for (const ReportedCase& one : suite.cases) {
      if (one.status == "skipped" || one.status == "filtered" || one.status == "blocked") continue;
      statuses[one.name.substr(one.name.find('.') + 1)] = one.status;
    }
  }
  return statuses;
}

// Which cases the program runs, and how each ends, comes from the marks that they leave in bare runs. Each run has
// one fault, so that none hides another.
Verdicts bare_statuses(const std::string& program, const std::string& habits) {
  Verdicts statuses;
  for (const char* const fault : {" only-second", " only-third", " only-fourth"}) {
    const Workspace workspace;
    workspace.execute({subject(program)}, {"HABITS=" + habits + fault, "MARKS=marks"});
    const std::string marks = workspace.read("marks");
    for (const std::string name : case_names) {
      if (contains(marks, name + " passed") && !statuses.contains(name)) statuses[name] = "passed";
      if (contains(marks, name + " failed")) statuses[name] = "failed";
      if (marks.ends_with(name + " began\n")) statuses[name] = "unresolved";
    }
  }
  return statuses;
}

void check_against_bare_runs(const std::string& program, const std::string& habits, const std::vector<Way>& ways) {
  const Verdicts bare = bare_statuses(program, habits);
  REQUIRE(bare.size() == (contains(habits, "filter") ? 5 : 6));
  for (const Way way : ways) {
    const RunOutcome run = run_mains(program, habits, way);
    CAPTURE(program, habits, way, run.out, run.err);
    CHECK(statuses_of(run) == bare);
    CHECK(run.status == (contains(habits, "mended") ? 0 : 1));
  }
}

std::string each_program() { return GENERATE(values<std::string>({CORDON_MAINS})); }

// Catch2 2 cannot select by position, and neither it nor doctest reads any variable.
bool can_be_told_apart(const std::string& program, const std::string& habits) {
  if (contains(habits, "ignores-argv")) return is_gtest(program) || contains(program, "boost");
  return program != "mains_catch2" || !contains(habits, "replaces-filter");
}

TEST_CASE("each case gets the verdict of a bare run, whatever main does") {
  const std::string program = each_program();
  const std::string habits = GENERATE("replaces-filter", "adds-to-filter", "sets-reporter", "sets-output", "sets-order",
                                      "groups-by-point", "groups-late", "ignores-argv", "drops-result", "re-execs",
                                      "sets-reporter sets-output drops-result", "sets-reporter sets-output mended");
  if (!can_be_told_apart(program, habits)) return;
  std::vector ways{Way::directly, Way::whole_entry, Way::discovered_entries};
  // Only a fork at the case selects in another way than an exec does.
  if (is_gtest(program)) ways.push_back(Way::by_exec);
  check_against_bare_runs(program, habits, ways);
}

TEST_CASE("a main may select every case itself, or repeat one of cordon's flags") {
  check_against_bare_runs("mains_gtest", "selects-all", {Way::directly, Way::by_exec, Way::discovered_entries});
  check_against_bare_runs("mains_boost", "adds-flags", {Way::directly, Way::whole_entry, Way::discovered_entries});
}

TEST_CASE("a main may run the cases in a child") {
  const std::string program = each_program();
  const RunOutcome run = run_mains(program, "forks only-second", Way::directly);
  CAPTURE(program, run.out);
  const Verdicts statuses = statuses_of(run);
  CHECK(statuses.size() == case_names.size());
  for (const auto& [name, status] : statuses) CHECK((status == "passed") == (name != "second"));
}

TEST_CASE("a main whose filter matches nothing does not pass") {
  const std::string program = each_program();
  if (contains(program, "boost")) return;
  const RunOutcome run = run_mains(program, "matches-nothing", GENERATE(Way::directly, Way::whole_entry));
  CAPTURE(program, run.out);
  CHECK(run.status == 1);
}

TEST_CASE("a main that stops at a tolerated failure hides no other case") {
  const std::string program = GENERATE("mains_gtest", "mains_doctest", "mains_catch2");
  const std::string isolation = GENERATE("batch", "program");
  const Workspace workspace;
  workspace.write("cordon.toml",
                  fmt::format("[[program]]\npath = '{}'\n[[override]]\nfilter = '*second'\nquarantine = 'known'",
                              subject(program)));
  const RunOutcome run =
      run_cordon(workspace, {"cordon.toml", "-j1", "--isolate", isolation}, {"HABITS=stops-early only-second"});
  CAPTURE(program, isolation, run.out);
  CHECK(statuses_of(run).size() == case_names.size());
  CHECK(run.status == 0);
}

TEST_CASE("a failure in the first of two runs of GoogleTest stands") {
  const std::string program = GENERATE("mains_gtest", "mains_gtest_static");
  const RunOutcome repeated = run_mains(program, "mends-and-repeats only-second", Way::directly);
  CAPTURE(program, repeated.out);
  CHECK(repeated["Six.second"].status == "failed");
  CHECK(repeated["Six.fifth"].status == "passed");
  CHECK(run_mains(program, "splits only-second", Way::directly).status == 1);
  CHECK(run_mains(program, "splits mended", Way::directly).status == 0);
}

TEST_CASE("a main's own report tells a failing case from the others in its process") {
  const auto [program, reporter] = GENERATE(table<std::string, std::string>({{"mains_catch2", "junit"},
                                                                             {"mains_catch2", "console"},
                                                                             {"mains_catch2", "compact"},
                                                                             {"mains_catch2", "xml"},
                                                                             {"mains_doctest", "console"},
                                                                             {"mains_boost", ""}}));
  const std::string habits = std::string("only-second drops-result sets-reporter") + GENERATE("", " sets-output");
  const std::string isolation = GENERATE("case", "program");
  const RunOutcome run =
      run_cordon({subject(program), "--isolate", isolation}, {"HABITS=" + habits, "REPORTER=" + reporter});
  CAPTURE(program, reporter, habits, isolation, run.out);
  Verdicts expected;
  for (const std::string name : case_names) expected[name] = name == "second" ? "failed" : "passed";
  CHECK(statuses_of(run) == expected);
  CHECK(contains(run["second"].message, "second"));
}

TEST_CASE("a Catch2 2 main that replaces the spec runs all its cases in one process") {
  const std::string habits = "replaces-filter only-second";
  CHECK(statuses_of(run_mains("mains_catch2", habits, Way::directly)) ==
        Verdicts{
            {"first", "passed"}, {"second", "failed"}, {"third", "passed"}, {"fourth", "passed"}, {"fifth", "passed"}});
}

TEST_CASE("a static, stripped program's main is followed without the preload") {
  const std::string program = GENERATE("mains_gtest_static", "mains_catch2_static", "mains_doctest_static");
  const std::string habits = GENERATE("adds-to-filter", "sets-reporter sets-output drops-result", "groups-by-comma");
  check_against_bare_runs(program, habits, {Way::directly});
}

TEST_CASE("the framework that holds the cases is the one that is read") {
  const std::string program =
      GENERATE("mains_catch2_mocks", "mains_doctest_mocks", "mains_boost_mocks", "mains_gtest_other");
  check_against_bare_runs(program, "", {Way::directly});
}

TEST_CASE("a program whose cases cannot be told apart is green only if all of them passed") {
  const std::string program =
      GENERATE("mains_catch2", "mains_doctest", "mains_gtest_static", "mains_catch2_static", "mains_doctest_static");
  const auto [fault, status] = GENERATE(table<std::string, std::string>(
      {{"mended", "passed"}, {"only-second", "failed"}, {"only-third", "unresolved"}, {"only-fourth", "unresolved"}}));
  const std::string habits = "ignores-argv drops-result " + fault + GENERATE("", " sets-reporter sets-output");
  // A GoogleTest program without its printer then shows nothing at all.
  if (is_gtest(program) && contains(habits, "sets-reporter")) return;
  const Way way = GENERATE(Way::directly, Way::whole_entry);
  const RunOutcome run = run_mains(program, habits, way);
  CAPTURE(program, habits, way, run.out);
  CHECK(statuses_of(run) == Verdicts{{way == Way::directly ? program : "whole", status}});
}

TEST_CASE("a program that holds cases and ran none is unresolved") {
  const std::string program = GENERATE(
      values<std::string>({CORDON_MAINS, "mains_gtest_static", "mains_catch2_static", "mains_doctest_static"}));
  CAPTURE(program);
  CHECK(run_mains(program, "runs-nothing", Way::directly)[program].verdict == "unresolved no-done");
  for (const char* const wrapper : {"true", "echo"}) {
    CHECK(run_cordon({subject(program), "--wrapper", wrapper})[program].status == "unresolved");
  }
  const std::string tests =
      add_test("tests", {subject(program)}) + add_test("application", {subject(program), "serve"});
  CHECK(run_tree(tests, "runs-nothing").verdicts() ==
        Verdicts{{"tests", "unresolved no-done"}, {"application", "passed"}});
}

TEST_CASE("a named framework never gives way to the exit status") {
  const std::string framework = GENERATE("gtest", "catch2", "doctest", "boost");
  const Workspace workspace;
  const std::string script = workspace.script("silent", "exit 0");
  CHECK(run_cordon({script, "--framework", framework})["silent"].status == "unresolved");
  CHECK(run_tree(add_test("silent", {script, "serve"}), "", {"--framework", framework})["silent"].status ==
        "unresolved");
}

TEST_CASE("an entry whose case is gone is skipped, unless ctest would fail it") {
  const std::string program = each_program();
  const Words command = command_for(program, "gone");
  const bool fails_bare = Workspace().execute(command).status != 0;
  const RunOutcome run = run_tree(add_test("gone", command) + add_test("inverted", command) +
                                      "set_tests_properties(inverted PROPERTIES WILL_FAIL ON)",
                                  "");
  CAPTURE(program, run.out);
  CHECK(run.status == 1);
  CHECK(run[fails_bare ? "gone" : "inverted"].status == "failed");
  CHECK(run[fails_bare ? "inverted" : "gone"].status == "skipped");
  if (!fails_bare) CHECK(contains(run["gone"].message, "no case matches"));
}

TEST_CASE("a program without cases is skipped") {
  for (const Way way : {Way::directly, Way::whole_entry}) {
    const RunOutcome run = run_mains("mains_empty", "", way);
    const ReportedCase& only = run.suites.at(0).cases.at(0);
    CHECK(only.status == "skipped");
    CHECK(only.message == "it has no cases");
  }
}

TEST_CASE("an entry that runs as written cannot drop its result") {
  const std::string tests = add_test("catch2", {subject("mains_catch2"), "--reporter", "junit", "--out", "own.xml"}) +
                            add_test("doctest", {subject("mains_doctest"), "--order-by=name"}) +
                            add_test("boost", {subject("mains_boost"), "--report_level=short"}) +
                            add_test("gtest", {subject("mains_gtest_static"), "--gtest_output=xml:gtest.xml"});
  for (const auto& [fault, status] : {std::pair("only-second", "failed"), {"mended", "passed"}}) {
    CHECK(statuses_of(run_tree(tests, std::string("drops-result ") + fault)) ==
          Verdicts{{"catch2", status}, {"doctest", status}, {"boost", status}, {"gtest", status}});
  }
}

TEST_CASE("a GoogleTest failure whose text begins like a success keeps its message and its line") {
  const RunOutcome run = run_cordon({subject("mains_gtest"), "-k", "Odd.*", "--", "--gtest_also_run_disabled_tests"},
                                    {"HABITS=groups-by-comma"});
  CHECK(contains(run["Odd.DISABLED_Wording"].message, "gtest.cpp:1208: Succeeded(7)"));
}

TEST_CASE("a fallback to the exit status gives its reason") {
  const auto [framework, title] = GENERATE(table<std::string, std::string>(
      {{"gtest", "GoogleTest"}, {"catch2", "Catch2"}, {"doctest", "doctest"}, {"boost", "Boost.Test"}}));
  const Workspace workspace;
  const std::string path = subject("mains_" + framework);
  CHECK(Adapter(framework, {.path = path}, workspace).list().why_exit_status_only.empty());
  CHECK(Adapter(framework, {.path = path, .environment = {"HABITS=runs-nothing"}}, workspace)
            .list()
            .why_exit_status_only == "its main ignores " + title + "'s flags");
}

TEST_CASE("an entry's own GoogleTest report is still written when the preload is withheld") {
  const Workspace workspace;
  const Program program{
      .path = subject("mains_gtest"), .arguments = {"--gtest_output=xml:own.xml"}, .keep_arguments = true};
  const ProgramImage image(program.path);
  const Environment environment;
  const Subject bare{program, image, environment, false, "report", "input"};
  const Run run{program, "gtest", "events", {{"Six.first", "Six"}, {"Six.second", "Six"}}};
  const Framework& framework = *framework_named("gtest");
  Words command = framework.select(bare, run).arguments;
  command.insert(command.begin(), program.path);
  const Finished finished = workspace.execute(command);
  CHECK(contains(workspace.read("own.xml"), "second"));

  RecordingLog log(run.cases.size());
  const auto reader = framework.read(bare, run, log);
  reader->on_output(Stream::out, finished.out);
  ProcessEnded end{.exit_status = finished.status, .progress = reader->progress(false)};
  reader->finish("", end);
  CHECK(end.progress == Progress::done);
  CHECK(log.cases[0].passed());
  CHECK(log.cases[1].outcome == Outcome::failed);
}

}  // namespace
}  // namespace cordon::testing
