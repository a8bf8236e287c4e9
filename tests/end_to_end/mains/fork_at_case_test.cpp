// A case that is forked inside its framework must end as it does after an exec.
#include <set>
#include <sstream>

#include "support/catch.hpp"
#include "support/cordon.hpp"
#include "support/skip.hpp"

namespace cordon::testing {
namespace {

RunOutcome launched_by(const std::string& launch, const std::string& program, const std::string& habits) {
  return run_cordon({subject(program), "-j1", "--launch", launch}, {"HABITS=" + habits});
}

// Returns the forked run.
RunOutcome check_against_exec(const std::string& program, const std::string& habits) {
  RunOutcome forked = launched_by("auto", program, habits);
  const RunOutcome fresh = launched_by("exec", program, habits);
  CAPTURE(forked.out, fresh.out);
  CHECK(forked.verdicts() == fresh.verdicts());
  for (const ReportedCase& one : forked.suites.at(0).cases) {
    if (one.status != "unresolved") CHECK(one.message == fresh[one.name].message);
  }
  return forked;
}

TEST_CASE("each framework forks at the case, which still finds all the others registered") {
  const std::string program = GENERATE(values<std::string>({CORDON_MAINS}));
  CAPTURE(program);
  const RunOutcome run = check_against_exec(program, "");
  std::vector<ReportedCase> cases = run.suites.at(0).cases;
  std::erase_if(cases, [](const ReportedCase& one) { return one.status == "skipped"; });
  REQUIRE(cases.size() == 6);
  for (const ReportedCase& one : cases) {
    CAPTURE(one.name, one["launch_reason"]);
    CHECK(one["launch"] == "fork-at-case");
  }
  CHECK(cases[2].has_frame("store_at_zero"));
  CHECK(cases[5].verdict == "passed");
}

TEST_CASE("a program that cannot fork at the case forks before main, and says why") {
  const Words row = GENERATE(
      Words{"mains_doctest_stripped", "", "symbols are missing"}, Words{"mains_doctest", "opens-file", "file open"},
      Words{"mains_catch2", "opens-file", "file open"}, Words{"mains_boost", "opens-file", "file open"},
      Words{"mains_doctest", "sets-order", "shuffles"}, Words{"mains_catch2", "adds-to-filter", "are selected"},
      Words{"mains_boost", "adds-to-filter", "are selected"});
  CAPTURE(row);
  const RunOutcome run = check_against_exec(row[0], row[1] + " mended");
  CHECK(run["fifth"]["launch"] == "fork-before-main");
  CHECK(contains(run["fifth"]["launch_reason"], row[2]));
}

TEST_CASE("a main that runs its framework twice runs each case twice") {
  const std::string program = GENERATE("mains_catch2", "mains_doctest");
  CAPTURE(program);
  const RunOutcome run = check_against_exec(program, "runs-twice mended");
  CHECK(run["first"].status == "passed");
  CHECK(run["fifth"].status != "passed");
  CHECK(contains(run.out, "more than once"));
}

TEST_CASE("a Boost.Test case that is forked needs no log, and its precondition sees the others skipped") {
  const auto [habit, status] = GENERATE(std::pair("silences-log", "passed"), std::pair("awaits-first", "skipped"));
  const RunOutcome run = check_against_exec("mains_boost", std::string(habit) + " mended");
  CHECK(run["slow"]["launch"] == "fork-at-case");
  CHECK(run["slow"].status == status);
}

TEST_CASE("each fork of a Catch2 3 program has its own seed, unless main sets one") {
  if (!std::filesystem::exists(subject("mains_catch2_3"))) skip("Catch2 3 is not installed");
  const std::string habits = GENERATE("marks-seed", "marks-seed sets-seed");
  const Workspace workspace;
  const RunOutcome run = run_cordon(workspace, {subject("mains_catch2_3"), "-j1", "-k", "slow", "--repeat", "3"},
                                    {"HABITS=" + habits, "MARKS=marks"});
  CHECK(run["slow"]["launch"] == "fork-at-case");
  std::istringstream marks(workspace.read("marks"));
  std::set<std::string> seeds;
  for (std::string line; std::getline(marks, line);) {
    if (line.ends_with(" drawn")) seeds.insert(line);
  }
  CHECK(seeds.size() == (contains(habits, "sets-seed") ? 1 : 3));
}

}  // namespace
}  // namespace cordon::testing
