#include <fmt/format.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>

#include "project.hpp"
#include "support/catch.hpp"

namespace cordon::testing {
namespace {

TEST_CASE("every mix of ending, patterns and WILL_FAIL gets ctest's verdict") {
  const Words endings = {"exit 0", "exit 1", "exit 5", "kill -SEGV $$"};
  const Words passes = {"", "PASS_REGULAR_EXPRESSION \"absent;said\"", "PASS_REGULAR_EXPRESSION absent"};
  const Words others = {"", "FAIL_REGULAR_EXPRESSION said",
                        "FAIL_REGULAR_EXPRESSION said SKIP_REGULAR_EXPRESSION said"};
  std::string lists;
  int count = 0;
  for (const std::string& ending : endings) {
    for (const std::string& pass : passes) {
      for (const std::string& other : others) {
        for (const char* will_fail : {"OFF", "ON"}) {
          lists += fmt::format("sh(t{} [[echo said && {}]] SKIP_RETURN_CODE 5 WILL_FAIL {} {} {})\n", count++, ending,
                               will_fail, pass, other);
        }
      }
    }
  }
  CHECK(Project(lists).compare({"-j", "2"}).suites.size() == 72);
}

TEST_CASE("patterns read what they read under ctest") {
  const RunOutcome outcome = Project(R"cmake(
    sh(merged [[echo one; echo two >&2; echo three]] PASS_REGULAR_EXPRESSION "^one.two.three.$")
    sh(crlf [[printf 'one\r\ntwo\r\r\n']] PASS_REGULAR_EXPRESSION "^one\ntwo\n$")
    sh(unended [[printf one]] PASS_REGULAR_EXPRESSION "^one\n$")
    sh(silent true PASS_REGULAR_EXPRESSION "^$")
    sh(nul [[printf 'one\000two']] PASS_REGULAR_EXPRESSION "one\ntwo")
    sh(bytes [[printf '\377é']] PASS_REGULAR_EXPRESSION "^.é")
    sh(line_anchor [[echo one; echo two]] PASS_REGULAR_EXPRESSION "^two")
    sh(digit_class [[echo 7]] PASS_REGULAR_EXPRESSION [[\d]])
    sh(invalid_pass [[echo a]] PASS_REGULAR_EXPRESSION "a**")
    sh(invalid_fail [[echo a]] FAIL_REGULAR_EXPRESSION "a**")
    sh(past_the_cap [[seq 400000; echo needle; seq 400000]] FAIL_REGULAR_EXPRESSION needle)
  )cmake")
                                 .compare();
  CHECK(outcome["merged"].verdict == "passed");
  CHECK(outcome["past_the_cap"].verdict == "failed pattern");
  CHECK(contains(outcome["past_the_cap"].message, "needle"));
}

TEST_CASE("a test starts as under ctest, or fails to") {
  const RunOutcome outcome = Project(R"cmake(
    sh(environment [[test "$A $B" = "1 x:y"]] ENVIRONMENT "A=1;B=y" ENVIRONMENT_MODIFICATION B=path_list_prepend:x)
    sh(directory "test -f CMakeLists.txt" WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
    sh(no_directory true WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/absent)
    sh(exit_77 "exit 77")
    sh(exit_99 "exit 99")
    sh(disabled false DISABLED ON)
    sh(lacks_file true REQUIRED_FILES absent WILL_FAIL ON)
    sh(bad_modification true ENVIRONMENT_MODIFICATION A=double:x)
    add_test(NAME not_built COMMAND ${CMAKE_BINARY_DIR}/absent)
    sh(builds "cp /bin/sh made_${CMAKE_PROJECT_NAME}" FIXTURES_SETUP made)
    sh(removes "rm made_sample" FIXTURES_CLEANUP made)
    add_test(NAME built_late COMMAND ${CMAKE_BINARY_DIR}/made_sample -c "exit 0")
    set_tests_properties(built_late PROPERTIES FIXTURES_REQUIRED made REQUIRED_FILES made_sample)
  )cmake")
                                 .compare();
  CHECK(outcome["exit_99"].verdict == "failed exit-code");
  CHECK(outcome["not_built"].verdict == "unresolved spawn");
  CHECK(outcome["built_late"].verdict == "passed");
}

TEST_CASE("timeouts come from the property, the option and a match") {
  const RunOutcome outcome = Project(R"cmake(
    sh(own "exec sleep 600" TIMEOUT 0.2 WILL_FAIL ON)
    sh(option "echo fine; exec sleep 600" PASS_REGULAR_EXPRESSION fine)
    sh(matched "echo go; exec sleep 600" TIMEOUT 600 TIMEOUT_AFTER_MATCH "0.2;go")
  )cmake")
                                 .compare({"--timeout", "1", "-j", "3"});
  for (const char* name : {"own", "option", "matched"}) CHECK(outcome[name].verdict == "unresolved timeout");
}

TEST_CASE("a test that times out gets the signal that it names") {
  const Project project(R"cmake(
    sh(slow [[sleep 600 & trap 'echo caught >log; kill $!; exit' USR1; echo ready; wait]]
       TIMEOUT_AFTER_MATCH "0.1;ready" TIMEOUT_SIGNAL_NAME SIGUSR1 TIMEOUT_SIGNAL_GRACE_PERIOD 60)
  )cmake");
  CHECK(project.cordon()["slow"].verdict == "unresolved timeout");
  CHECK(project.read("build/log") == "caught\n");
}

TEST_CASE("tests start in ctest's order") {
  const Project project(R"cmake(
    sh(last "echo last >>log" DEPENDS broken)
    sh(cheap "echo cheap >>log")
    sh(broken "echo broken >>log; false")
    sh(dear "echo dear >>log" COST 9)
  )cmake");
  project.under_ctest({});
  const std::string expected = project.read("build/log");
  project.compare();
  CHECK(project.read("build/log") == expected);
}

TEST_CASE("claims keep tests apart") {
  const std::string claim = GENERATE("RESOURCE_LOCK door", "RUN_SERIAL ON", "PROCESSORS 3", "PROCESSORS 99");
  const Project project(fmt::format(R"cmake(
    foreach(name a b c d)
      sh(${{name}} "mkdir held && seq 300000 >/dev/null && rmdir held" {})
    endforeach())cmake",
                                    claim));
  CHECK(project.compare({"-j", "4"}).status == 0);
}

TEST_CASE("tests without claims run side by side") {
  const Project project(R"cmake(
    sh(speaks "echo hello >pipe" TIMEOUT 60 RESOURCE_LOCK one)
    sh(listens "cat pipe" TIMEOUT 60 RESOURCE_LOCK other)
  )cmake");
  REQUIRE(mkfifo((project.path() / "build/pipe").c_str(), 0600) == 0);
  CHECK(project.cordon({}, {"CTEST_PARALLEL_LEVEL=2"}).status == 0);
}

TEST_CASE("a test may be bound to its processors") {
  const Project project("sh(bound nproc PROCESSOR_AFFINITY ON PASS_REGULAR_EXPRESSION [[^1.$]])");
  CHECK(project.cordon({"-j", "2"}).status == 0);  // Debian's ctest is built without this
}

constexpr const char* two_gpus =
    R"({"version": {"major": 1, "minor": 0}, "local": [{"gpus": [{"id": "a", "slots": 2}]}]})";

TEST_CASE("resource groups are allocated from a specification") {
  const Project project(R"cmake(
    foreach(name one two)
      sh(${name} [[mkdir held && echo "$CTEST_RESOURCE_GROUP_COUNT $CTEST_RESOURCE_GROUP_0_GPUS" && rmdir held]]
         RESOURCE_GROUPS gpus:2 PASS_REGULAR_EXPRESSION "^1 id:a,slots:2.$")
    endforeach()
    sh(greedy true RESOURCE_GROUPS gpus:3)
    sh(modest [[test "$CTEST_RESOURCE_GROUP_COUNT" = 0]])
  )cmake");
  const RunOutcome outcome = project.compare({"-j", "4", "--resource-spec-file", project.write("spec.json", two_gpus)});
  CHECK(outcome["two"].verdict == "passed");
  CHECK(contains(outcome["greedy"].message, "resource"));
  CHECK(project.compare()["greedy"].verdict == "passed");
}

TEST_CASE("a test may generate the resource specification") {
  const Project project(R"cmake(
    sh(uses [[test "$CTEST_RESOURCE_GROUP_0_GPUS" = id:a,slots:1]] RESOURCE_GROUPS gpus:1 FIXTURES_REQUIRED spec)
    sh(probes "cp ../spec.json ." FIXTURES_SETUP spec GENERATED_RESOURCE_SPEC_FILE ${CMAKE_BINARY_DIR}/spec.json)
  )cmake");
  project.write("spec.json", two_gpus);
  CHECK(project.cordon().verdicts() == Verdicts{{"probes", "passed"}, {"uses", "passed"}});
  project.write("spec.json", "{}");
  CHECK(in_ctest_terms(project.cordon()) == Verdicts{{"probes", "failed"}, {"uses", "failed"}});
}

TEST_CASE("a failed setup blocks its users, and cleanup runs anyway") {
  const RunOutcome outcome = Project(R"cmake(
    sh(down true FIXTURES_CLEANUP broken)
    sh(up false FIXTURES_SETUP broken)
    sh(user true FIXTURES_REQUIRED broken)
    sh(chained_up true FIXTURES_REQUIRED broken FIXTURES_SETUP chained)
    sh(chained_user true FIXTURES_REQUIRED chained)
    sh(skipped_up "exit 5" FIXTURES_SETUP lax SKIP_RETURN_CODE 5)
    sh(disabled_up false FIXTURES_SETUP lax DISABLED ON)
    sh(lax_user true FIXTURES_REQUIRED "lax;unprovided")
  )cmake")
                                 .compare({"-j", "2"});
  CHECK(outcome["user"].verdict == "blocked fixture");
  CHECK(outcome["chained_user"].verdict == "blocked fixture");
}

TEST_CASE("fixtures are pulled into a filtered run") {
  const Project project(R"cmake(
    sh(down "echo down >>log" FIXTURES_CLEANUP db)
    sh(query "echo query >>log" FIXTURES_REQUIRED db LABELS sql DEPENDS other)
    sh(up "echo up >>log" FIXTURES_SETUP db FIXTURES_REQUIRED disk)
    sh(mount "echo mount >>log" FIXTURES_SETUP disk)
    sh(unused false FIXTURES_SETUP disk DISABLED ON)
    sh(other "echo other >>log")
    sh(off true FIXTURES_REQUIRED db DISABLED ON)
  )cmake");
  project.compare({"-R", "^o"});
  CHECK(project.read("build/log") == "other\n");
  project.compare({"-E", "up|mount"});
  for (const Words& selection : {Words{"-R", "query"}, Words{"-L", "sql"}}) {
    project.compare(selection);
    CHECK(project.read("build/log") == "mount\nup\nquery\ndown\n");
  }
  for (const char* expression : {"query", "tag:sql"}) {
    project.write("build/log", "");
    CHECK(project.cordon({"-k", expression}).status == 0);
    CHECK(project.read("build/log") == "mount\nup\nquery\ndown\n");
  }
}

TEST_CASE("a setup's daemon and TMPDIR last until its cleanup has run") {
  const Project project(R"cmake(
    set(alive [[kill -0 $(cat "$TMPDIR/pid")]])
    sh(up [[setsid sleep 600 >/dev/null 2>&1 & echo $! | tee "$TMPDIR/pid" >pid; printf %s "$TMPDIR" >folder]] FIXTURES_SETUP db)
    sh(bystander true DEPENDS up)
    sh(one ${alive} FIXTURES_REQUIRED db DEPENDS bystander)
    sh(two ${alive} FIXTURES_REQUIRED db)
    sh(down ${alive} FIXTURES_CLEANUP db)
  )cmake");
  const RunOutcome outcome = project.cordon({"-j", GENERATE("1", "3")});
  INFO(outcome.out);
  CHECK(outcome.status == 0);
  CHECK(outcome["up"].leaked.empty());
  CHECK_FALSE(std::filesystem::exists("/proc/" + std::to_string(std::stoi(project.read("build/pid")))));
  CHECK_FALSE(std::filesystem::exists(project.read("build/folder")));
}

TEST_CASE("cleanup runs after Ctrl-C, for the fixtures that were set up") {
  const Project project(R"cmake(
    sh(up true FIXTURES_SETUP db)
    sh(waits "echo >pipe; exec sleep 600" FIXTURES_REQUIRED db)
    sh(next "echo next >>log" FIXTURES_REQUIRED db)
    sh(down "echo down >>log" FIXTURES_CLEANUP db)
  )cmake");
  const std::filesystem::path pipe = project.path() / "build/pipe";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  Child cordon(cordon_command({"build"}), project.path());
  std::ifstream(pipe).get();
  kill(cordon.pid(), SIGINT);
  const RunOutcome outcome = outcome_of(project, cordon.wait());
  CHECK(outcome.status == 128 + SIGINT);
  CHECK(outcome["down"].verdict == "passed");
  CHECK(project.read("build/log") == "down\n");
}

TEST_CASE("a process that only holds the pipe fails nothing") {
  const RunOutcome outcome = Project("sh(leaves \"sleep 600 &\" TIMEOUT 60)").cordon();
  CHECK(outcome["leaves"].verdict == "passed");
  CHECK(outcome["leaves"].leaked.size() == 1);
}

TEST_CASE("patterns do not see the lines that ctest takes for itself") {
  const Project project(R"cmake(
    sh(label "echo 'OK <CTestLabel>a</CTestLabel>'" PASS_REGULAR_EXPRESSION OK)
    sh(details "printf '<CTestDetails>OK</CTestDetails>'" PASS_REGULAR_EXPRESSION OK)
    sh(between "printf 'a\\n<CTestLabel>a longer line</CTestLabel>\\r\\nb'" PASS_REGULAR_EXPRESSION "^a.b.$")
    sh(after_nul "printf 'OK\\0<CTestLabel>a</CTestLabel>'" PASS_REGULAR_EXPRESSION OK)
    sh(long "printf '<CTestLabel>OK%0200000d</CTestLabel>' 0" FAIL_REGULAR_EXPRESSION OK)
    sh(two_lines "printf '<CTestLabel>OK\\n</CTestLabel>'" PASS_REGULAR_EXPRESSION OK)
    sh(measured "echo '<CTestMeasurement name=a>OK</CTestMeasurement>'" PASS_REGULAR_EXPRESSION OK)
  )cmake");
  const RunOutcome outcome = project.compare();
  CHECK((outcome["label"].status == "failed" && outcome["between"].status == "passed"));
  CHECK(contains(outcome["label"].out, "OK"));
}

TEST_CASE("a TIMEOUT_AFTER_MATCH of zero ends the test at the match") {
  const Project project(R"cmake(
    sh(hasty "echo go; sleep 20")
    set_tests_properties(hasty PROPERTIES TIMEOUT_AFTER_MATCH "0;go"))cmake");
  CHECK(project.compare()["hasty"].verdict.starts_with("unresolved timeout"));
}

}  // namespace
}  // namespace cordon::testing
