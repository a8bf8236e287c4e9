// Locks in the message of a hang, and the early end of a certain deadlock.
#include <regex>

#include "evidence.hpp"

namespace cordon::testing {
namespace {

TEST_CASE("a certain deadlock ends without a timeout, and names its locks") {
  const Workspace workspace;
  const RunOutcome run =
      run_evidence(workspace, "Stuck.* or Waits.*",
                   {"-j11", "--timeout", "0", "--cores", "cores", "--attach", GENERATE("start", "late")});
  INFO(run.out);
  for (const ReportedCase& one : run.suites.at(0).cases) {
    const bool is_stuck = one.name.starts_with("Stuck");
    CHECK((is_stuck ? one["cause"] == "timeout" && one.message.starts_with("ended early") : one.status == "passed"));
  }
  const auto says = [&](const std::string& name, const std::string& pattern) {
    return std::regex_search(run[name].message, std::regex(pattern));
  };
  CHECK(says("Stuck.Cycle", R"(waits for .*accounts, held by thread \d+ in take_both \(gtest_evidence.cpp:\d+\))"));
  CHECK(says("Stuck.Cycle", R"(cycle: thread (\d+) -> .*bank.ledgers\[1\] -> thread \d+ -> .*accounts -> thread \1)"));
  CHECK(says("Stuck.Itself", "waits for this->guard, which it holds itself"));
  CHECK(says("Stuck.Abandoned", R"(accounts, held by thread \d+, which has exited)"));
  CHECK(says("Stuck.Reader", "waits for prices, which is held for reading"));
  CHECK(says("Stuck.Child", "which it holds itself"));
  CHECK(value_of(run["Stuck.Cycle"], "take_both", "holding") == "2");
  CHECK_FALSE(run["Stuck.Cycle"]["core"].empty());
}

TEST_CASE("a wait that something outside could end gets its whole timeout") {
  const RunOutcome run = run_evidence(Workspace(), "Doubtful.*", {"-j5", "--timeout", "2s", "--no-rerun-alone"});
  REQUIRE(run.suites.at(0).cases.size() == 5);
  for (const ReportedCase& one : run.suites[0].cases) CHECK(one.message.starts_with("still running after 2 s"));
}

}  // namespace
}  // namespace cordon::testing
