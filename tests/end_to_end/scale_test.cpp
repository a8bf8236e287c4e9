// Large and real input.
#include <sstream>

#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

TEST_CASE("a gigabyte of output is cut to its head and tail, in under 100 MB") {
  const Workspace workspace;
  const std::string flood =
      "echo the start; yes 'a line of no great interest' | head -c 1073741824; echo the end; exit 1";
  const bool is_gtest = GENERATE(false, true);
  const std::string program = is_gtest ? scripted(workspace, {"a"}, flood) : workspace.script("S.a", flood);
  const Words command = Words{subject("peak_memory")} + cordon_command({program, "-j1", "--junit", "junit.xml"});
  const RunOutcome run = outcome_of(workspace, workspace.execute(command));
  const std::string& out = run["S.a"].out;
  CHECK(run["S.a"].status == "failed");
  CHECK(out.size() < 257 * 1024);
  CHECK(contains(out.substr(0, 1000), "the start"));
  CHECK(contains(out, "bytes omitted"));
  CHECK(contains(out.substr(out.size() - 1000), "the end"));
  // The controller and the executor may each have reached the peak.
  CHECK(2 * 1024 * std::stol(workspace.read("peak")) < 100'000'000);
}

TEST_CASE("output that a report will show does not pile up in memory") {
  constexpr std::size_t cases = 200;
  const Workspace workspace;
  Words names;
  for (std::size_t number = 0; number < cases; ++number) names.push_back(fmt::format("c{}", number));
  const Words run{"run", "-j1", scripted(workspace, names, "printf '%0250000d' $1")};
  const auto peak_of = [&](const Words& words) {
    CHECK(workspace.execute(Words{subject("peak_memory"), cordon_path()} + words).status == 0);
    return 1024 * std::stol(workspace.read("peak"));
  };
  const long usual = peak_of(run + Words{"-k", "S.c1", "--no-history"});
  for (const Words& words : {run + Words{"--isolate=batch", "--junit=report"}, Words{"show", "--json=report"},
                             run + Words{"-k", "*c199", "--repeat=200", "--events=report", "--no-history"}}) {
    CAPTURE(words);
    std::filesystem::remove(workspace.path() / "report");
    CHECK(peak_of(words) - usual < 25'000'000);
    const std::string report = workspace.read("report");
    CHECK(report.size() > cases * 250'000);
    CHECK(contains(report, "000199"));
  }
}

TEST_CASE("500 crashes in a row leak no descriptor, process or file") {
  const std::string launch = GENERATE("auto", "exec");
  const Remains remains;
  const Workspace workspace;
  // Its parent is the one executor, whose parent is the controller.
  const std::string census =
      "ls /proc/$PPID/fd /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/fd | wc -l; "
      "pgrep -c -P $PPID; find \"$TMPDIR/..\" | wc -l";
  const Words few{subject("gtest_mains"), workspace.script("before", census)};
  const Words many{subject("gtest_crashes"), workspace.script("after", census)};
  const RunOutcome run = run_cordon(workspace, few + many + Words{"-j1", "--launch", launch}, remains.environment());
  const std::vector<ReportedCase>& crashes = run.suites.at(2).cases;
  CHECK(std::count_if(crashes.begin(), crashes.end(), [](const ReportedCase& one) {
          return one.verdict == "unresolved crash test" && one.has_frame("store_at_zero");
        }) == 500);
  CHECK(run["before"].verdict == "passed");
  CHECK(run["after"].out == run["before"].out);
  CHECK(remains.list() == Words{});
}

// Runs each case alone, without cordon, and believes GoogleTest's own summary.
Verdicts direct_verdicts(const std::string& program) {
  const Workspace workspace;
  Verdicts verdicts;
  std::istringstream lines(workspace.execute({program, "--gtest_list_tests"}).out);
  std::string suite;
  for (std::string line; std::getline(lines, line);) {
    std::string word;
    std::istringstream(line) >> word;
    if (!line.starts_with("  ")) {
      suite = word;
      continue;
    }
    const Finished alone = workspace.execute({program, fmt::format("--gtest_filter={}{}", suite, word)});
    const bool passed = contains(alone.out, "[  PASSED  ] 1 test.");
    verdicts[suite + word] = alone.status != 0 ? "failed assertion" : passed ? "passed" : "skipped";
  }
  return verdicts;
}

TEST_CASE("GoogleTest's own tests get the verdicts of running each directly") {
  const std::string program = subject(GENERATE("gtest_unittest", "googletest-death-test-test"));
  CAPTURE(program);
  if (!std::filesystem::exists(program)) skip("GoogleTest's sources were not found");
  const Verdicts direct = direct_verdicts(program);
  REQUIRE(direct.size() > 50);
  for (const char* launch : {"auto", "exec"}) {
    CAPTURE(launch);
    check_verdicts(run_cordon({program, "--launch", launch}), direct);
  }
}

}  // namespace
}  // namespace cordon::testing
