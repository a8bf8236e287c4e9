// A case past a limit ends there and is named; its neighbours pass.
#include "site.hpp"

namespace cordon::testing {
namespace {

constexpr double mebibyte = 1 << 20;
// Page faults and forks take a slow machine long, so the limit on CPU time has a run of its own.
const std::string timed_cases = "Cpu.* or Busy.*";
const Words time_limit{"-k", timed_cases, "--cpu-time=0.5", "--timeout=60"};
const Words other_limits{"--memory=128M", "--processes=20", "--file-size=1M", "--timeout=60"};

void check_runaways(const RunOutcome& run) {
  const std::map<std::string, std::string> limits{{"Memory", "memory limit of 128 MiB"},
                                                  {"Processes", "process limit of 20"},
                                                  {"Cpu", "CPU time limit of 0.5 s"},
                                                  {"File", "file size limit of 1 MiB"}};
  INFO(run.out << run.err);
  REQUIRE(run.status == 1);
  for (const ReportedCase& one : run.suites.at(0).cases) {
    CAPTURE(one.name, one.message);
    const auto limit = limits.find(one.name.substr(0, one.name.find('.')));
    if (limit == limits.end()) {
      CHECK(one.verdict == "passed");
    } else {
      CHECK(one.verdict.starts_with("unresolved limit"));
      CHECK(one.message.starts_with("over the " + limit->second + ": "));
    }
  }
}

TEST_CASE("runaways end at their limits, with their stacks, while their neighbours pass") {
  const User user = GENERATE(from_range(users()));
  const Words way = GENERATE(Words{"--sandbox"}, Words{"--launch=exec"}, Words{"--isolate=batch"});
  if (way.front() == "--sandbox") require_namespaces();
  CAPTURE(way);
  const Remains remains;
  const Site site(user);
  const Words arguments = Words{site.program("gtest_runaway"), "-j2"} + way;
  const RunOutcome run = site.run(arguments + Words{"-k", "not (" + timed_cases + ")"} + other_limits);
  const RunOutcome timed = site.run(arguments + time_limit);
  check_runaways(run);
  check_runaways(timed);
  CHECK(run["Memory.Hog"].has_frame("hoard"));
  CHECK(timed["Cpu.Spin"].has_frame("spin"));
  CHECK(timed["Cpu.InChild"].has_frame("spin"));
  CHECK(run["File.Large"].has_frame("write_large_file"));
  CHECK(remains.list() == Words{});
}

TEST_CASE("limits hold where ptrace and namespaces are denied") {
  const Site site;
  for (const Words& limits : {time_limit, Words{"-k", "not (File.Heedless or " + timed_cases + ")"} + other_limits}) {
    check_runaways(site.run(Words{subject("gtest_runaway")} + limits, {subject("strict_container")}));
  }
}

TEST_CASE("the memory limit works under AddressSanitizer") {
  const Site site;
  const RunOutcome run =
      site.run(Words{subject("gtest_runaway_sanitized"), "-k", "Memory.Hog or Modest.*", "--memory=128M"});
  check_runaways(run);
  CHECK(run["Memory.Hog"].has_frame("hoard"));
}

TEST_CASE("LeakSanitizer's helper is no process of the test") {
  check_all_pass(
      Site().run({subject("gtest_runaway_sanitized"), "-k", "Modest.First", "--processes=1", "--repeat=10"}));
}

TEST_CASE("the CPU time of children that nobody waits for counts") {
  const Site site;
  const std::string script = site.script("orphans", "while :; do (timeout 0.1 sha1sum /dev/zero &) | cat; done");
  check_verdicts(site.run({script, "--cpu-time=0.4", "--timeout=60"}), {{"orphans", "unresolved limit"}});
}

TEST_CASE("what a case writes to its sandbox's layers counts as its memory") {
  require_namespaces();
  const Site site;
  const std::string program = site.cases({"fills", "next"}, "[ $1 = 1 ] || head -c 80M /dev/zero >large");
  const RunOutcome run = site.run({program, "--sandbox", "--memory=50M", "-j1"});
  CHECK(run["S.fills"]["cause"] == "limit");
  CHECK(run["S.next"].verdict == "passed");
}

TEST_CASE("a limit is no expected failure, and a script cannot hide one") {
  const Site site;
  site.script("writes", "head -c 2000000 /dev/zero >$TMPDIR/large; true");
  site.write("cordon.toml", fmt::format(R"(
    [[program]]
    path = "writes"
    file_size = "1M"
    [[program]]
    path = "{}"
    memory = "100M"
    [[override]]
    filter = "Memory.Spike"
    expect_failure = true
    [[override]]
    filter = "Modest.SharesPages"
    memory = 0)",
                                        subject("gtest_runaway")));
  const RunOutcome run = site.run({"-k", "writes or Memory.Spike or Modest.SharesPages"});
  CHECK(run["writes"]["cause"] == "limit");
  CHECK(run["Memory.Spike"]["cause"] == "limit");
  CHECK(run["Modest.SharesPages"].verdict == "passed");
}

TEST_CASE("each case's peak memory and CPU time are reported and stored") {
  const Site site;
  const std::string way = GENERATE("--launch=auto", "--launch=exec", "--isolate=batch");
  CAPTURE(way);
  const RunOutcome run =
      site.run({subject("gtest_runaway"), "-k", "Modest.First or Memory.Spike or Busy.One or Modest.Last", way});
  CHECK(std::stod(run["Modest.First"]["peak_memory"]) < 30 * mebibyte);
  CHECK(std::stod(run["Memory.Spike"]["peak_memory"]) == Approx(140 * mebibyte).margin(15 * mebibyte));
  CHECK(std::stod(run["Busy.One"]["cpu_seconds"]) >= 0.29);
  CHECK(std::atof(run["Modest.Last"]["cpu_seconds"].c_str()) < 0.2);
  const RunOutcome shown = outcome_of(site, site.execute({cordon_path(), "show", "--json", "report.json"}));
  for (const char* const key : {"peak_memory", "cpu_seconds"}) CHECK(shown["Busy.One"][key] == run["Busy.One"][key]);
}

TEST_CASE("cases that were heavy last time do not run together past the memory") {
  const Site site;
  const std::string program =
      site.cases({"a", "b", "c"}, "mkdir alone; dd if=/dev/zero of=/dev/null bs=100M count=3; rmdir alone");
  check_all_pass(site.run({program, "-j1"}));
  check_all_pass(site.run({program, "-j3", "--total-memory=150M"}));
  check_all_pass(site.run({program, "-j3", "--total-memory=50M"}));
}

TEST_CASE("--clean-env fixes the environment and the umask") {
  const Site site;
  site.script(
      "shows",
      R"sh(umask; [ "$HOME" = "$TMPDIR" ] && tr '\0' '\n' </proc/$$/environ | grep -vE 'TMPDIR=|^(HOME|PWD|CORDON_SOCKET|.*SAN_OPTIONS)=')sh");
  const Words careless{"sh", "-c", "umask 077; TZ=Asia/Tokyo LC_ALL=tr_TR STRAY=1 WANTED=2 exec \"$@\"", "sh"};
  const std::string fixed = "0022\nLANG=C.UTF-8\nLC_ALL=C.UTF-8\nPATH=/usr/local/bin:/usr/bin:/bin\nTZ=UTC\n";
  CHECK(site.run({"shows", "--clean-env"}, careless)["shows"].out == fixed);
  site.write("cordon.toml", "clean_env = true\nkeep_env = 'WANTED'\n[[program]]\npath = 'shows'\nenv.X = '3'");
  CHECK(site.run({}, careless)["shows"].out == fixed + "WANTED=2\nX=3\n");
}

}  // namespace
}  // namespace cordon::testing
