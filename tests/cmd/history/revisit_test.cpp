// cordon debug and cordon bisect.
#include <numeric>
#include <random>

#include "support/scenes.hpp"
#include "verdict/polluter_search.hpp"

namespace cordon::testing {
namespace {

Finished run_printed(const Workspace& workspace, const Words& words) {
  const Finished printed = verb(workspace, Words{"debug", "--print", "--debugger", "none"} + words);
  INFO(printed.err);
  REQUIRE(printed.status == 0);
  CHECK_FALSE(contains(printed.out, "\x1b"));
  return Workspace().execute({"sh", "-c", printed.out});
}

TEST_CASE("gdb stops at the fault") {
  struct Row {
    std::string program;
    std::string name;
    std::string frame;
  };
  const Row row = GENERATE(values<Row>({{"gtest_faults", "Crash.AfterFailure", "store_at_zero"},
                                        {"gtest_faults", "Ends.Fails", "Ends_Fails_Test::TestBody"},
                                        {"gtest_faults", "Ends.Throws", "Ends_Throws_Test::TestBody"},
                                        {"gtest_faults", "Early.Exit", "quit_early"},
                                        {"gtest_sanitized", "Asan.FreesTwice", "release_twice"},
                                        {"catch2_own", "fails", "catch2/cases.cpp"},
                                        {"staged_cases", "fails_then_skips", "staged_cases.cpp"},
                                        {"doctest_cases", "crashes", "store_at_zero"},
                                        {"boost_cases", "plain/fails", "plain::fails::test_method"}}));
  const Workspace workspace;
  CHECK(run_cordon(workspace, {subject(row.program), "-k", "name:" + row.name}).status == 1);
  const Finished debugged = verb(workspace, {"debug", row.name, "--debugger",
                                             "gdb -nx -batch -iex 'set debug-file-directory' -ex 'echo STACK' -ex bt"});
  INFO(row.name << "\n" << debugged.out << debugged.err);
  CHECK(contains(debugged.out.substr(std::min(debugged.out.find("STACK"), debugged.out.size())), row.frame));
}

TEST_CASE("triage names the new bucket among the known ones, and a bucket leads to a case") {
  const Workspace workspace;
  run_cordon(workspace, {subject("shop_test"), "-k", "name:*/20 and not Refund"});
  const RunOutcome run = run_cordon(workspace, {subject("shop_test"), "-k", "name:*/12 or name:*/20"});
  const std::string id = run["Sums/Refund.Balances/12"]["bucket"];
  const std::string text = verb(workspace, {"triage"}).out;
  CAPTURE(text);
  CHECK(text.starts_with("new    " + id + "  failed assert"));
  CHECK(contains(text, "return find_item(code)->cents;"));
  CHECK(text.ends_with("3 buckets: 1 new, 2 known\n"));
  CHECK(contains(run.out, "debug it:  cordon debug " + id));
  CHECK(contains(run_printed(workspace, {id}).err, "returned <= paid"));
}

TEST_CASE("the printed command runs just the case, whatever its name") {
  const Workspace workspace;
  const Words names{"twin", "twin", "it's $(touch bad) \x1b[0m *", "é\xff"};
  const std::string program = scripted(workspace, names);
  CHECK(run_printed(workspace, {"S.twin #2", program}).err == "<1>");
  run_cordon(workspace, {program});
  CHECK(run_printed(workspace, {"S.twin"}).err == "<0>");
  CHECK(run_printed(workspace, {"touch"}).err == "<2>");
  CHECK(contains(verb(workspace, {"debug", "S.twin", "--print"}).out, " gdb -q -ex run --args "));
  CHECK(contains(verb(workspace, {"debug", "S.twin", "--debugger", "./no-gdb"}).err, "not installed"));
  CHECK(contains(verb(workspace, {"debug", "S.absent"}).err, "no stored case"));
  scripted(workspace, {"other"});
  CHECK(contains(verb(workspace, {"debug", "S.twin", "--print"}).err, "no longer has a case S.twin"));
}

TEST_CASE("a CTest entry is debugged with its arguments, environment, folder and fixtures") {
  const Workspace workspace;
  workspace.script("build/sub/tell", "echo \"$1 $COLOUR $(basename \"$PWD\")\" >> ../log; exit 4");
  workspace.write("build/CTestTestfile.cmake", R"(
    add_test(up sh -c "echo up >> log")
    add_test(other sh -c "echo other >> log")
    add_test(tell ./tell "two words")
    add_test(down sh -c "echo down >> log")
    set_tests_properties(up PROPERTIES FIXTURES_SETUP db)
    set_tests_properties(tell PROPERTIES FIXTURES_REQUIRED db ENVIRONMENT COLOUR=red WORKING_DIRECTORY sub)
    set_tests_properties(down PROPERTIES FIXTURES_CLEANUP db))");
  run_cordon(workspace, {"build"});
  workspace.write("build/log", "");
  CHECK(verb(workspace, {"debug", "tell", "--debugger", "none"}).status == 4);
  CHECK(run_printed(workspace, {"tell"}).status == 4);
  CHECK(workspace.read("build/log") == "up\ntwo words red sub\ndown\ntwo words red sub\n");
}

// The polluters that bisect names, and how often the program was started, listing included.
std::pair<std::string, std::size_t> bisect(const Workspace& workspace, const Words& words, const Words& environment) {
  workspace.write("starts", "");
  const Finished run = verb(workspace, Words{"bisect"} + words, environment);
  INFO(run.out << run.err);
  REQUIRE(run.status == 0);
  const std::size_t starts = workspace.read("starts").size();
  const std::string advice = run.out.substr(run.out.rfind("cordon ") + 7);
  CHECK(workspace.execute({"sh", "-c", "\"$0\" " + advice, cordon_path()}, environment).status == 1);
  const std::size_t first = run.out.find('\n') + 1;
  return {run.out.substr(first, run.out.find("It is then") - first), starts};
}

TEST_CASE("bisect finds one polluter among 1,000 cases within 15 runs") {
  const Workspace workspace;
  const Words environment{"POLLUTERS=617", "VICTIM=999"};
  const RunOutcome run = run_cordon(workspace, {subject("gtest_polluting"), "--isolate", "batch", "-j1"}, environment);
  CHECK(run["All/Many.Case/999"].verdict == "unresolved order-dependent");
  const auto [named, starts] = bisect(workspace, {"All/Many.Case/999"}, environment);
  CHECK(named == "    All/Many.Case/617\n");
  CHECK(starts <= 15);
}

TEST_CASE("bisect finds cases that are needed together, past one that crashes, without a history") {
  const Words environment{"POLLUTERS=3 40", "VICTIM=70", "CRASHER=20"};
  CHECK(bisect(Workspace(), {"All/Many.Case/70", subject("gtest_polluting")}, environment).first ==
        "    All/Many.Case/3\n    All/Many.Case/40\n");
}

TEST_CASE("bisect repeats the stored shuffle") {
  const Workspace workspace;
  const Words environment{"POLLUTERS=900", "VICTIM=0"};
  const auto breaks = [&](int seed) {
    const Words options{"--isolate", "program", "--shuffle=" + std::to_string(seed)};
    return run_cordon(workspace, Words{subject("gtest_polluting")} + options, environment).status == 1;
  };
  for (int seed = 1; !breaks(seed); ++seed) REQUIRE(seed < 30);
  CHECK(bisect(workspace, {"All/Many.Case/0"}, environment).first == "    All/Many.Case/900\n");
}

TEST_CASE("bisect says when no earlier case is to blame") {
  const Workspace workspace;
  const auto finding = [&](const Words& environment) {
    const Finished run = verb(workspace, {"bisect", "All/Many.Case/9", subject("gtest_polluting")}, environment);
    CHECK(run.status == 1);
    return run.out;
  };
  CHECK(contains(finding({"CRASHER=9"}), "goes wrong alone"));
  CHECK(contains(finding({}), "passes after the 9 cases before it too"));
  CHECK(verb(workspace, {"bisect", "plain_crash", subject("plain_crash")}).status == 2);
}

TEST_CASE("the search gives the smaller of two causes, and copes with a case that cleans up") {
  std::mt19937 random(1);
  CaseSet all(200);
  std::iota(all.begin(), all.end(), 0);
  for (std::size_t round = 0; round < 60; ++round) {
    CaseSet drawn = all;
    std::shuffle(drawn.begin(), drawn.end(), random);
    const auto take = [&](std::size_t count) {
      CaseSet some(drawn.end() - static_cast<std::ptrdiff_t>(count), drawn.end());
      drawn.resize(drawn.size() - count);
      std::ranges::sort(some);
      return some;
    };
    const CaseSet small = take(1 + round % 3);
    const CaseSet large = take(4);
    CaseSet found = smallest_breaking_set(all, [&](const CaseSet& cases) {
      return std::ranges::includes(cases, small) || std::ranges::includes(cases, large);
    });
    std::ranges::sort(found);
    CHECK(found == small);

    const CaseSet roles = take(3);  // a polluter, a cleaner and a polluter
    const auto is_polluted = [&](const CaseSet& cases) {
      const auto last = std::find_first_of(cases.rbegin(), cases.rend(), roles.begin(), roles.end());
      return last != cases.rend() && *last != roles[1];
    };
    found = smallest_breaking_set(all, is_polluted);
    CHECK((found.size() == 1 && is_polluted(found)));
  }
}

}  // namespace
}  // namespace cordon::testing
