// Staged tests under cordon, alone and under ctest.
#include <csignal>

#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

const std::string odd_name = R"(odd "name"; ${x} [\)";

const Verdicts expected{{"SetupFails.runs", "unresolved assertion setup"},
                        {"SetupThrows.runs", "unresolved exception setup"},
                        {"SetupCalls.runs", "unresolved assertion setup"},
                        {"SetupSkips.runs", "skipped"},
                        {"ConstructorThrows.runs", "unresolved exception setup"},
                        {"TeardownFails.runs", "unresolved assertion teardown"},
                        {"TeardownThrows.runs", "unresolved exception teardown"},
                        {"SetupCrashes.runs", "unresolved crash setup"},
                        {"DestructorCrashes.runs", "unresolved crash teardown"},
                        {"Loud.passes", "passed"},
                        {"Loud.fails", "failed assertion test"},
                        {"TeardownFails.fails_too", "failed assertion test"},
                        {"compares", "passed"},
                        {"prints_values", "failed assertion test"},
                        {"skips", "skipped"},
                        {"fails_then_skips", "failed assertion test"},
                        {"throws", "failed exception test"},
                        {"throws_in_future", "failed exception test"},
                        {"throws_number", "failed exception test"},
                        {"crashes", "unresolved crash test"},
                        {"exits", "unresolved no-done test"},
                        {"lets_a_child_finish", "unresolved no-done test"},
                        {"closes_descriptors", "failed assertion test"},
                        {"fails_in_child", "failed assertion"},
                        {"talks_to_child", "passed"},
                        {"promises", "passed"},
                        {"twin", "passed"},
                        {"twin #2", "passed"},
                        {odd_name, "passed"}};

// Such as "setup passed, test failed".
std::string stages_of(const ReportedCase& one) {
  const std::string json = one["stages"];
  std::string text;
  const auto value_after = [&](std::string_view key, std::size_t from) {
    const std::size_t start = json.find(key, from) + key.size();
    return json.substr(start, json.find('"', start) - start);
  };
  for (std::size_t at = 0; (at = json.find('{', at)) != std::string::npos; ++at) {
    text += (text.empty() ? "" : ", ") + value_after(R"("stage":")", at) + " " + value_after(R"("response":")", at);
    CHECK(std::stod(value_after(R"("seconds":)", at)) >= 0);
  }
  return text;
}

TEST_CASE("every route gives staged cases the same verdicts, stages and output") {
  const Words route = GENERATE(Words{}, Words{"--launch", "exec"}, Words{"--isolate", "batch"},
                               Words{"--isolate", "batch", "--shuffle=7"}, Words{"--wrapper", "env"});
  CAPTURE(route);
  const RunOutcome run = run_cordon(Words{subject("staged_cases"), "-j1"} + route);
  CHECK(run.suites.at(0).framework == "cordon");
  check_verdicts(run, expected);
  if (route.empty()) CHECK(run["Loud.passes"]["launch"] == "fork-at-case");
  CHECK(run["Loud.passes"].out == "up\ntest\ndown\n");
  CHECK(run["Loud.fails"].out == "up\ndown\n");
  CHECK(run["SetupFails.runs"].out == "down\n");
  CHECK(run["twin #2"].out == "number 2\n");
  CHECK(run["SetupSkips.runs"].message == "no printer");
  CHECK(stages_of(run["Loud.fails"]) == "setup passed, test failed, teardown passed");
  CHECK(stages_of(run["SetupThrows.runs"]) == "setup exception, teardown passed");
  CHECK(stages_of(run["SetupSkips.runs"]) == "setup skipped, teardown passed");
  CHECK(stages_of(run["DestructorCrashes.runs"]) == "setup passed, test passed, teardown cut-short");
  CHECK(stages_of(run["compares"]) == "test passed");
}

TEST_CASE("checks print both values, and exceptions where they were thrown") {
  const RunOutcome run = run_cordon({subject("staged_cases"), "-j1"});
  CHECK(contains(run["Loud.fails"].message, "staged_cases.cpp:"));
  CHECK(run["Loud.fails"].message.ends_with("expected 1 + 1 == 3\n  left:  2\n  right: 3"));
  for (const char* const value : {R"("a\"b")", "0.30000000000000004", "{1, 2}\n  right: {}", "7\n  right: nullopt"}) {
    CHECK(contains(run["prints_values"].message, value));
  }
  for (const char* const name : {"throws", "throws_in_future", "SetupThrows.runs", "TeardownThrows.runs"}) {
    CAPTURE(name);
    CHECK(run[name].message == "std::range_error: out of paper");
    CHECK(run[name].stacks.at(0).frames.at(0).function == "jam_printer()");
    CHECK(run[name].has_frame("jam_printer"));
  }
  CHECK(run["throws_number"].message == "an exception of type int");
  CHECK(run["crashes"].has_frame("store_at_zero"));
  CHECK(run["exits"].has_frame("quit_early"));
}

TEST_CASE("one process runs a whole program of staged cases, up to a crash") {
  const RunOutcome run = run_cordon({subject("staged_cases"), "--isolate", "program"});
  CHECK(run["TeardownThrows.runs"].verdict == "unresolved exception teardown");
  CHECK(run["SetupCrashes.runs"].verdict == "unresolved crash setup");
  CHECK(run["compares"].verdict == "blocked crash");
}

TEST_CASE("tags and the program's own arguments select staged cases") {
  const Verdicts loud{{"Loud.passes", "passed"}};
  CHECK(run_cordon({subject("staged_cases"), "-k", "tag:loud"}).verdicts() == loud);
  CHECK(run_cordon({subject("staged_cases"), "--", "--tag=loud"}).verdicts() == loud);
  const RunOutcome refused = run_cordon({subject("staged_cases"), "--", "--case=absent"});
  CHECK(refused.status == 2);
  CHECK(contains(refused.err, "no case is named 'absent'"));
}

TEST_CASE("alone, a staged program's exit status tells the truth") {
  const auto alone = [](const Words& arguments) {
    return Workspace().execute(Words{subject("staged_cases")} + arguments, {"CORDON_SOCKET"});
  };
  CHECK(alone({"--tag=good"}).out.ends_with("6 passed, 0 failed, 0 skipped\n"));
  for (const auto& [name, verdict] : expected) {
    if (name == "twin #2" || name == "promises" || name == "lets_a_child_finish") continue;
    const int due = verdict == "passed"          ? 0
                    : verdict == "skipped"       ? 77
                    : contains(verdict, "crash") ? 128 + SIGSEGV
                                                 : 1;
    CAPTURE(name);
    CHECK(alone({"--case=" + name}).status == due);
  }
  CHECK(contains(alone({"--case=SetupThrows.runs"}).out, "in setup: std::range_error: out of paper"));
  CHECK(alone({"--list", "--tag=loud"}).out == "Loud.passes\n");
  CHECK(alone({"--tag=absent"}).status == 2);
  CHECK(alone({"--verbose"}).status == 2);
}

TEST_CASE("cordon_add_tests gives ctest a test for each case, and cordon takes them as one suite") {
  const Workspace workspace;
  workspace.write("CTestTestfile.cmake", fmt::format("include([==[{}]==])\n", CORDON_DISCOVERY_SCRIPT));
  const Finished ctest = workspace.execute({"ctest", "-L", "good"}, {"CORDON_SOCKET"});
  CHECK(contains(ctest.out, "100% tests passed, 0 tests failed out of 5"));
  CHECK(contains(workspace.execute({"ctest", "-R", "^staged.skips"}, {"CORDON_SOCKET"}).out, "Skipped"));

  const RunOutcome run = run_cordon(workspace, {workspace.path(), "-E", "twin"});
  CHECK(run.suites.size() == 1);
  for (const auto& [name, verdict] : expected) {
    CAPTURE(name);
    if (!name.starts_with("twin")) CHECK(run["staged." + name].verdict == verdict);
  }
  CHECK(run["staged.compares"]["launch"] == "fork-at-case");
}

TEST_CASE("an exception that another framework caught comes with its type and the stack of its throw") {
  const auto [program, name, type] = GENERATE(table<std::string, std::string, std::string>({
      {"gtest_faults", "Ends.Throws", "std::range_error"},
      {"gtest_faults", "Ends.ThrowsNumber", "int"},
      {"catch2_own", "throws", "std::runtime_error"},
      {"doctest_cases", "throws", "std::runtime_error"},
      {"boost_cases", "plain/throws", "std::runtime_error"},
  }));
  const std::string mode = GENERATE("case", "batch");
  CAPTURE(program, name, mode);
  const RunOutcome run = run_cordon({subject(program), "-j1", "--isolate", mode, "-k", "*hrows* and not *Terminate*"});
  CHECK(run[name].status == "failed");
  CHECK(contains(run[name].message, type));
  REQUIRE(run[name].stacks.size() == 1);
  CHECK(run[name].stacks[0].title == type + " thrown");
  CHECK(contains(run[name].stacks[0].frames.at(0).file, "tests/subjects/"));
}

}  // namespace
}  // namespace cordon::testing
