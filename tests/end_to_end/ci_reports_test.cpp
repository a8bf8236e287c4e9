// What a CI server needs: properties, JUnit, GoogleTest's own reports and flags, and --fail-on-flaky.
#include "support/runs.hpp"

namespace cordon::testing {
namespace {

const Words traced{"REQUIREMENT=<REQ-17> & \"é\""};
const std::string fails_once = "mkdir seen$1 && exit 1; exit 0";

std::string properties_of(int number) {
  return fmt::format(R"({{"number":"{}","requirement":"<REQ-17> & \"é\""}})", number);
}

Words report_names_in(const std::filesystem::path& folder) {
  Words names;
  for (const auto& file : std::filesystem::directory_iterator(folder)) names.push_back(file.path().filename());
  std::ranges::sort(names);
  return names;
}

TEST_CASE("each case has its own properties, however its process starts") {
  const Workspace workspace;
  const std::string program = scripted(workspace, {"a", "b"});
  REQUIRE(workspace.execute({"strip", "-o", "stripped", program}).status == 0);
  const Words words =
      GENERATE_COPY(Words{program}, Words{program, "--launch", "exec"}, Words{program, "--isolate", "batch", "-j1"},
                    Words{program + "_static"}, Words{"stripped"}, Words{"stripped", "--isolate", "program"});
  CAPTURE(words);
  const RunOutcome run = run_cordon(workspace, words, traced);
  CHECK(run["S.a"]["properties"] == properties_of(0));
  CHECK(run["S.b"]["properties"] == properties_of(1));
}

TEST_CASE("properties outlast a retry, the history, a merge and a later crash of their process") {
  const Workspace workspace;
  const std::string program = scripted(workspace, {"a", "b"}, fails_once);
  CHECK(run_cordon(workspace, {program, "--retries", "1"}, traced)["S.b"]["properties"] == properties_of(1));
  CHECK(reported_by(workspace, {"show"})["S.b"]["properties"] == properties_of(1));
  verb(workspace, {"show", "--json", "part.json"});
  CHECK(reported_by(workspace, {"merge", "part.json"})["S.b"]["properties"] == properties_of(1));
  scripted(workspace, {"a", "b"}, "[ $1 = 0 ] || kill -KILL $PPID");
  CHECK(run_cordon(workspace, {program, "--isolate", "program"}, traced)["S.a"]["properties"] == properties_of(0));
}

TEST_CASE("only extended JUnit has files, lines and properties, and its folder is created") {
  const Workspace workspace;
  workspace.write("source", workspace.path() / "tests/a.cpp");
  run_cordon(workspace, {scripted(workspace, {"a"}), "--junit", "new/folder/strict.xml"}, traced);
  const std::string strict = workspace.read("new/folder/strict.xml");
  CHECK(contains(strict, "S.a"));
  for (const char* const extra : {" file=", " line=", "<properties>"}) CHECK_FALSE(contains(strict, extra));
  const std::string extended = verb(workspace, {"show", "--junit", "-", "--junit-extended"}).out;
  CHECK(contains(extended, R"( file="tests/a.cpp" line=")"));
  CHECK(contains(extended, R"(<property name="number" value="0" />)"));
  CHECK(contains(extended, R"(value="&lt;REQ-17)"));
  CHECK(contains(verb(workspace, {"show", "--junit-extended"}).err, "--junit FILE"));
}

TEST_CASE("JUnit leaves out what was not selected, but keeps an unmet requirement") {
  const Workspace workspace;
  workspace.script("chosen", "true");
  workspace.script("other", "true");
  workspace.write("cordon.toml",
                  "[[program]]\npath = ['chosen', 'other']\n"
                  "[[program]]\npath = 'needy'\nrequires = {file = 'absent'}\n");
  verb(workspace, {"run", "-k", "not other", "--json", "part.json"});
  for (const Words& words : {Words{"run", "-k", "not other"}, Words{"show"}, Words{"merge", "part.json"}}) {
    const Finished run = verb(workspace, words + Words{"--junit", "-"});
    CAPTURE(words, run.out, run.err);
    CHECK(contains(run.out, R"(<testsuites name="cordon" tests="2")"));
    CHECK(contains(run.out, "it requires"));
    CHECK(contains(run.err, "it requires"));
    CHECK_FALSE(contains(run.out + run.err, "other"));
  }
}

TEST_CASE("GoogleTest's report in a file has every case, even one that died") {
  const Workspace workspace;
  const std::string program = scripted(workspace, {"a", "b", "DISABLED_c"}, "[ $1 = 0 ] || kill -KILL $PPID");
  run_cordon(workspace, {program, "--", "--gtest_output=xml:out/r.xml"}, traced);
  const std::string xml = workspace.read("out/r.xml");
  CHECK(contains(xml, R"(<testsuite name="S" tests="3" failures="1" disabled="1" skipped="0")"));
  CHECK(contains(xml, R"(<failure message="SIGKILL)"));
  CHECK(contains(xml, R"(<property name="number" value="0" />)"));
  run_cordon(workspace, {program}, traced + Words{"GTEST_OUTPUT=json"});
  const std::string json = workspace.read("test_detail.json");
  for (const char* const part : {R"("tests": 3)", R"("number": "0")", R"("failure": "SIGKILL)", R"("NOTRUN")"})
    CHECK(contains(json, part));
  CHECK(run_cordon(workspace, {program, "-k", "S.a"}, {"GTEST_OUTPUT=xml:cases/r.xml"}).status == 1);
}

TEST_CASE("GoogleTest's folder gets a new file for each CTest entry") {
  const Workspace workspace;
  write_tree(workspace, fmt::format(R"(
    add_test(prefix.S.a "{0}" --gtest_filter=S.a --gtest_also_run_disabled_tests)
    add_test(prefix.S.b "{0}" --gtest_filter=S.b --gtest_also_run_disabled_tests)
    add_test(own "{0}" --gtest_output=xml:own.xml)
    sh(plain true))",
                                    scripted(workspace, {"a", "b"})));
  workspace.write("xml/gtest_scripted.xml", "old");
  CHECK(run_cordon(workspace, {".", "-j2"}, {"GTEST_OUTPUT=xml:xml/"}).status == 0);
  CHECK(report_names_in(workspace.path() / "xml") ==
        Words{"gtest_scripted.xml", "gtest_scripted_1.xml", "gtest_scripted_2.xml"});
  CHECK(workspace.read("xml/gtest_scripted.xml") == "old");
  CHECK(contains(workspace.read("xml/gtest_scripted_2.xml"), R"(<testsuite name="S" tests="1")"));
  CHECK(contains(workspace.read("xml/gtest_scripted_2.xml"), R"(<testcase name="b")"));
  CHECK(contains(workspace.read("own.xml"), R"(tests="2")"));
}

TEST_CASE("GoogleTest's flags to repeat and to shuffle are cordon's") {
  const Workspace workspace;
  const std::string program = scripted(workspace, {"a", "b"});
  const std::string flags = "--gtest_repeat=3 --gtest_shuffle --gtest_random_seed=7";
  workspace.write("cordon.toml", fmt::format("[[program]]\npath = '{}'\nargs = '{}'\n", program, flags));
  for (const Words& words :
       {Words{}, Words{program, "--", "--gtest_repeat=3", "--gtest_shuffle", "--gtest_random_seed=7"}}) {
    const RunOutcome run = run_cordon(workspace, words);
    CHECK(run["S.b"].attempts == Words(3, "passed"));
    CHECK(run["S.b"].err == "<1>");
    CHECK(contains(run.out, "--shuffle=7"));
  }
}

TEST_CASE("--fail-on-flaky fails the run, and every later account of it") {
  const Workspace workspace;
  workspace.script("flaky", fails_once);
  const bool is_configured = GENERATE(false, true);
  workspace.write("cordon.toml",
                  fmt::format("retries = 1\nfail_on_flaky = {}\n[[program]]\npath = 'flaky'\n", is_configured));
  const RunOutcome run = run_cordon(workspace, is_configured ? Words{} : Words{"--fail-on-flaky"});
  CHECK(run.status == 1);
  CHECK(run["flaky"].status == "passed");
  CHECK(contains(run.out, "--fail-on-flaky"));
  CHECK(verb(workspace, {"show", "--json", "part.json"}).status == 1);
  CHECK(verb(workspace, {"resume"}).status == 1);
  const Finished merged = verb(workspace, {"merge", "part.json", "--junit", "-"});
  CHECK(merged.status == 1);
  CHECK(contains(merged.out, R"(tests="1" failures="1" errors="0")"));
  CHECK(run_cordon(workspace, {"--fail-on-flaky"}).status == 0);
}

TEST_CASE("merge and exec take --fail-on-flaky too") {
  const Workspace workspace;
  workspace.script("flaky", fails_once);
  CHECK(verb(workspace, {"run", "flaky", "--retries", "1", "--json", "part.json"}).status == 0);
  CHECK(verb(workspace, {"merge", "part.json"}).status == 0);
  CHECK(verb(workspace, {"merge", "part.json", "--fail-on-flaky"}).status == 1);
  CHECK(verb(workspace, {"exec", "--retries", "1", "--fail-on-flaky", "--", "./flaky", "again"}).status == 1);
}

TEST_CASE("list writes the selected cases in the shape of the report") {
  const Workspace workspace;
  const std::string program = scripted(workspace, {"a", "b", "DISABLED_c"}, "touch ran");
  const RunOutcome listed = reported_by(workspace, {"list", program, "case.sh", "-k", "S.* and not S.b"});
  CHECK(listed.status == 0);
  check_verdicts(listed, {{"S.a", "not-run"}, {"S.DISABLED_c", "skipped"}});
  CHECK(listed["S.a"]["file"].ends_with("gtest_scripted.cpp"));
  const std::string printed = verb(workspace, {"list", program, "--json", "-"}).out;
  CHECK(printed.starts_with(R"({"format":1)"));
  CHECK(contains(printed, R"("exit_status":0)"));
  CHECK(contains(printed, R"("status":"not-run","framework":"gtest")"));
  CHECK_FALSE(exists(workspace.path() / "ran"));
}

}  // namespace
}  // namespace cordon::testing
