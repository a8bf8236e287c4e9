// The rest of cordon works the same inside a sandbox.
#include "site.hpp"

namespace cordon::testing {
namespace {

// All that a sandbox must not change.
Verdicts accounts_of(const RunOutcome& run) {
  Verdicts accounts;
  for (const auto& [name, verdict] : run.verdicts()) {
    accounts[name] = fmt::format("{}, by {}, in bucket {}", verdict, run[name]["launch"], run[name]["bucket"]);
  }
  return accounts;
}

TEST_CASE("verdicts, routes and stacks are the same in a sandbox") {
  require_namespaces();
  const Words run =
      GENERATE(Words{"gtest_faults", "-k", "not Hang.*"},
               Words{"gtest_faults", "-k", "Crash.* or Ends.*", "--isolate=batch"}, Words{"gtest_mains_static"},
               Words{"gtest_sanitized", "-k", "not Hang.*"}, Words{"staged_cases", "-k", "not *ang*"});
  CAPTURE(run);
  const Site site(users().back());
  const Words arguments = Words{site.program(run.front()), "--no-history", "-j1"} + Words(run.begin() + 1, run.end());
  const Verdicts outside = accounts_of(site.run(arguments));
  const Verdicts inside = accounts_of(site.run(arguments + Words{"--sandbox"}));
  REQUIRE(outside.size() > 1);
  CHECK(inside.size() == outside.size());
  for (const auto& [name, account] : inside) {
    CAPTURE(name);
    CHECK(account == outside.at(name));
  }
}

TEST_CASE("a crash has its stack after the working folder, which holds the program, was renewed") {
  require_namespaces();
  const Site site;
  const std::string program = site.cases({"a", "b", "c"}, "touch left; [ $1 != 2 ] || kill -SEGV $PPID");
  const RunOutcome run = site.run({program, "--sandbox", "-j1"});
  CHECK(was_forked(run["S.c"]));
  CHECK(run["S.c"].has_frame("TestBody"));
}

TEST_CASE("the processes of one test share its sandbox") {
  require_namespaces();
  const Site site;
  site.write("cordon.toml", fmt::format(R"(
    sandbox = true
    [[program]]
    name = "pair"
    setup = "echo ready >from-setup; {0} hold 5000 -- sleep 600 & until {0} reach 5000; do :; done"
    commands = [
      "cat from-setup >/tmp/passed && {1} tell put path /tmp/passed && {1} tell done",
      "grep ready $({1} tell get path) && {0} reach 5000 && {1} tell done"]
    teardown = "pkill sleep")",
                                        subject("sockets"), cordon_path()));
  check_all_pass(site.run({}));
  CHECK(site.read("from-setup") == "");
}

TEST_CASE("coverage data leaves the sandbox") {
  require_namespaces();
  const Site site(GENERATE(from_range(users())));
  site.write("count.c", "int main(int count, char** words) { return 0; }");
  REQUIRE(site.execute({"sh", "-c",
                        "gcc --coverage count.c -o by_gcc && clang -fprofile-instr-generate count.c -o by_clang"})
              .status == 0);
  const std::string wrapped = site.script("wrapped", "./by_gcc");
  check_all_pass(site.run({"by_gcc", "by_clang", "--sandbox", "--repeat=3", "-j2"}));
  check_all_pass(site.run({wrapped, "--sandbox"}, {"env", "GCOV_PREFIX=/"}));
  CHECK(contains(site.execute({"sh", "-c", "gcov --stdout *.gcda"}).out, " 4:    1:int main"));
  CHECK(contains(site.execute({"sh", "-c", "llvm-profdata show *.profraw"}).out, "Maximum function count: 3"));
}

TEST_CASE("a sanitizer's log leaves the sandbox, and is read") {
  require_namespaces();
  const Site site;
  const Words arguments{subject("gtest_sanitized"), "-k", "not Hang.*", "-j1"};
  const Words logging{"env", fmt::format("ASAN_OPTIONS=log_path={}/log", site.outside())};
  const Verdicts expected = site.run(arguments, logging).verdicts();
  REQUIRE(site.execute({"sh", "-c", "rm \"$0\"/log.*", site.outside()}).status == 0);
  check_verdicts(site.run(arguments + Words{"--sandbox"}, logging), expected);
  CHECK_FALSE(std::filesystem::is_empty(site.outside()));
}

TEST_CASE("a CTest fixture hands its files and its server to its users, and to nobody else") {
  require_namespaces();
  const Site site(GENERATE(from_range(users())));
  site.write("tree/sub/keep", "");
  site.write("tree/CTestTestfile.cmake",
             fmt::format(R"cmake(
    add_test(start sh -c "set -e; touch data /tmp/$0 $TMPDIR/own; {0} hold 5000 -- sleep 600 & echo $! >pid; until {0} reach 5000; do :; done" {1}-data)
    add_test(first sh -c "ls data /tmp/$0 $TMPDIR/own && {0} reach 5000" {1}-data)
    add_test(stranger sh -c "! ls data && ! {0} reach 5000")
    add_test(second sh -c "ls ../data && {0} reach 5000")
    add_test(stop sh -c "kill `cat pid` && rm data")
    set_tests_properties(start PROPERTIES FIXTURES_SETUP server)
    set_tests_properties(first second PROPERTIES FIXTURES_REQUIRED server)
    set_tests_properties(second PROPERTIES WORKING_DIRECTORY {2}/tree/sub)
    set_tests_properties(stranger PROPERTIES DEPENDS start)
    set_tests_properties(stop PROPERTIES FIXTURES_CLEANUP server))cmake",
                         site.program("sockets"), site.path().filename().string(), site.path().string()));
  const RunOutcome run = site.run({"tree", "--sandbox", GENERATE("-j1", "-j3")});
  check_all_pass(run);
  CHECK(run.verdicts().size() == 5);
  CHECK(site.read("tree/pid") == "");

  site.write("cordon.toml", "ctest = 'tree'\n[[override]]\nfilter = 'first'\nsandbox = true");
  const RunOutcome mixed = site.run({});
  CHECK(mixed.status == 2);
  CHECK(contains(mixed.err, "the fixture server joins start and first"));
}

}  // namespace
}  // namespace cordon::testing
