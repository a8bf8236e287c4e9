#include "project.hpp"
#include "support/catch.hpp"

namespace cordon::testing {
namespace {

constexpr const char* mixed = R"cmake(
  sh(unit_a "echo unit_a >>log; echo quiet words" LABELS fast)
  sh(unit_b "echo unit_b >>log; echo loud words; false" LABELS "fast;net")
  sh(system "echo system >>log" LABELS net)
)cmake";

TEST_CASE("ctest's filters select the same tests") {
  const Project project(mixed);
  for (const Words& filter : {Words{"-R", "^unit"}, Words{"-E", "_b$"}, Words{"-R", "unit", "-E", "a"},
                              Words{"-L", "fast", "-L", "net"}, Words{"-LE", "fast"}}) {
    CHECK(in_ctest_terms(project.compare(filter)).size() < 3);
  }
  CHECK(project.cordon({"-R", "(open"}).status == 2);
}

TEST_CASE("tests are selected by number, and fixtures left out, as under ctest") {
  const Project project(R"cmake(
    sh(up true FIXTURES_SETUP db)
    sh(query true FIXTURES_REQUIRED db)
    sh(down true FIXTURES_CLEANUP db)
    sh(other true))cmake");
  project.write("build/numbers", "4,4\n");
  for (const Words& flags : {Words{"-I", "2,2"}, Words{"-I", "numbers"}, Words{"-R", "query", "-FA", "db"},
                             Words{"-R", "query", "-FS", "db"}, Words{"-R", "query", "-FC", "db"},
                             Words{"-R", "other", "-I", "1,1", "-U", "ON"}}) {
    CHECK(in_ctest_terms(project.compare(flags)).size() < 4);
  }
}

TEST_CASE("files name the tests to run and to leave out") {
  const Project project(mixed);
  project.write("build/names", "\xef\xbb\xbfunit_a\r\n\r\nsystem\r\nunit");
  project.write("build/empty", "");
  const RunOutcome named = project.cordon({"--tests-from-file", "names"});
  CHECK(in_ctest_terms(named) == Verdicts{{"unit_a", "passed"}, {"system", "passed"}});
  CHECK(contains(named.out + named.err, "no test is named `unit`"));
  CHECK(in_ctest_terms(project.cordon({"--tests-from-file", "names", "-R", "^s"})) == Verdicts{{"system", "passed"}});
  CHECK(in_ctest_terms(project.cordon({"--exclude-from-file", "names"})) == Verdicts{{"unit_b", "failed"}});
  CHECK(project.cordon({"--tests-from-file", "empty"}).status == 3);
  const RunOutcome missing = project.cordon({"--exclude-from-file", "absent"});
  CHECK((missing.status == 2 && contains(missing.err, "build/absent")));
}

TEST_CASE("no word of the command line is altered") {
  const Workspace workspace;
  const std::string word = GENERATE("[ab]", "[a,b]", "[[aa]]", "[]", "{}", "%%", "'a'", "a=", "-LE", "--shuffle", "-Q");
  CAPTURE(word);
  const std::string path = word.starts_with('-') ? "./" + word : word;
  workspace.script(path, "true");
  CHECK(run_cordon(workspace, {path}).status == 0);
  for (const char* const option : {"--keep-env", "--isolate"}) {
    const std::string value = option == std::string("--keep-env") ? "[=" + word + "]" : word;
    CHECK(contains(run_cordon(workspace, {path, option, value}).err, value));
    CHECK(contains(run_cordon(workspace, {path, option + ("=" + value)}).err, value));
  }
}

TEST_CASE("a label pattern may be a character class") {
  const Project project(mixed);
  CHECK(in_ctest_terms(project.compare({"-L", "[fx]"})).size() == 2);
  CHECK(in_ctest_terms(project.compare({"-LE", "[fx]"})).size() == 1);
}

TEST_CASE("-j needs no number, and takes no path for one") {
  const Project project(mixed);
  for (const Words& words :
       {Words{"-j", "build"}, Words{"build", "-j"}, Words{"--parallel", "build"}, Words{"-j", "0", "build"},
        Words{"-j", "", "build"}, Words{"-vj", "build"}, Words{"-j2", "build"}}) {
    project.write("cordon.toml", "what a swallowed path would lead to");
    CAPTURE(words);
    CHECK(run_cordon(project, words).suites.size() == 3);
  }
}

TEST_CASE("--schedule-random-seed repeats an order") {
  const Project project(mixed);
  const RunOutcome run = project.cordon({"--schedule-random-seed", "7", "--schedule-random", "--progress"});
  CHECK(contains(run.out + run.err, "--shuffle=7 "));
}

TEST_CASE("CTEST_NO_TESTS_ACTION counts unless --no-tests is given") {
  const Project project(mixed);
  CHECK(project.cordon({"-R", "none"}, {"CTEST_NO_TESTS_ACTION=ignore"}).status == 0);
  CHECK(project.cordon({"-R", "none", "--no-tests=error"}, {"CTEST_NO_TESTS_ACTION=ignore"}).status == 3);
  CHECK(project.cordon({"-R", "none"}, {"CTEST_NO_TESTS_ACTION="}).status == 3);
  CHECK(project.cordon({}, {"CTEST_NO_TESTS_ACTION=shrug"}).status == 2);
}

TEST_CASE("ctest's other flags are refused with an alternative") {
  const auto [flag, advice] = GENERATE(table<std::string, std::string>(
      {{"-O", "tee"}, {"-F", "cordon resume"}, {"--stop-time=7:00", "--run-timeout"}, {"-DNAME=1", "dashboards"}}));
  const RunOutcome run = run_cordon({flag});
  CHECK((run.status == 2 && contains(run.err, advice)));
}

TEST_CASE("the tree is found with --test-dir, or unasked") {
  const Project project(mixed);
  CHECK(run_cordon(project, {"--test-dir", "build"}).suites.size() == 3);
  CHECK(run_cordon(project, {}).suites.size() == 3);
}

TEST_CASE("-N lists without running a test or a hook") {
  const Project project(mixed);
  project.write("build/CTestCustom.cmake", "set(CTEST_CUSTOM_PRE_TEST \"touch log\")");
  const Finished listed = project.execute({cordon_path(), "run", "build", "-N", "-R", "unit"});
  CHECK(listed.status == 0);
  CHECK((contains(listed.out, "unit_b") && !contains(listed.out, "system")));
  CHECK_FALSE(exists(project.path() / "build/log"));
}

TEST_CASE("output is shown and reported as asked") {
  const Project project(mixed);
  const std::string failures = project.cordon({"--output-on-failure", "--output-junit", "out.xml"}).out;
  CHECK((contains(failures, "loud words") && !contains(failures, "quiet words")));
  CHECK(contains(project.read("build/out.xml"), "<failure"));
  CHECK(contains(project.cordon({"-V"}).out, "quiet words"));
}

TEST_CASE("--rerun-failed follows either runner") {
  const Project project(mixed);
  const Verdicts failure = {{"unit_b", "failed"}};
  project.cordon();
  CHECK(project.under_ctest({"--rerun-failed"}) == failure);
  remove_all(project.path() / "build/Testing");
  project.under_ctest({});
  CHECK(in_ctest_terms(project.cordon({"--rerun-failed"})) == failure);
}

TEST_CASE("--stop-on-failure starts nothing more") {
  const Project project(mixed);
  project.compare({"--stop-on-failure"});
  CHECK(project.read("build/log") == "unit_a\nunit_b\nunit_b\n");  // with the second opinion
}

TEST_CASE("--no-tests says what an empty run is") {
  const Project project(mixed);
  CHECK(project.cordon({"-R", "absent"}).status == 3);
  CHECK(project.cordon({"-R", "absent", "--no-tests=error"}).status == 3);
  CHECK(project.cordon({"-R", "absent", "--no-tests=ignore"}).status == 0);
}

TEST_CASE("--repeat makes as many attempts as ctest") {
  const Project project(R"cmake(
    sh(steady "echo steady >>log")
    sh(tires [[echo tires >>log; test $(grep -c tires log) -lt 2]])
    sh(warms [[echo warms >>log; test $(grep -c warms log) -ge 2]])
  )cmake");
  const Words repeat = {"--repeat", GENERATE("until-fail:3", "until-pass:3", "after-timeout:3")};
  project.under_ctest(repeat);
  const std::string expected = project.read("build/log");
  project.compare(repeat);
  project.write("build/log", "");
  project.cordon({repeat[0], repeat[1], "--no-rerun-alone"});
  CHECK(project.read("build/log") == expected);
}

TEST_CASE("--repeat after-timeout tries again after a timeout") {
  const Project project(R"cmake(
    sh(stalls "if mkdir once; then echo stalled; exec sleep 600; fi" TIMEOUT_AFTER_MATCH "0.1;stalled")
  )cmake");
  CHECK(project.cordon({"--repeat", "after-timeout:3"})["stalls"].attempts == Words{"unresolved", "passed"});
}

TEST_CASE("-C chooses among configurations") {
  const Project project(R"cmake(sh(which [[test "$<CONFIG> $CMAKE_CONFIG_TYPE" = "Release Release"]]))cmake",
                        {"-G", "Ninja Multi-Config"});
  CHECK(project.compare({"-C", "Release"}).status == 0);
  CHECK(project.compare({"-C", "Debug"})["which"].verdict == "failed exit-code");
  CHECK(contains(project.compare()["which"].message, "-C"));
}

TEST_CASE("--preset gives the folder, the filter and the environment") {
  const Project project(std::string(mixed) + R"(sh(unit_colour [[test "$COLOUR" = green]]))");
  project.write("CMakePresets.json", R"({"version": 3,
    "configurePresets": [{"name": "dev", "binaryDir": "build"}],
    "testPresets": [{"name": "quick", "configurePreset": "dev", "environment": {"COLOUR": "green"},
                     "filter": {"include": {"name": "unit"}, "exclude": {"label": "net"}}}]})");
  CHECK(in_ctest_terms(run_cordon(project, {"--preset", "quick"})) ==
        Verdicts{{"unit_a", "passed"}, {"unit_colour", "passed"}});
  CHECK(in_ctest_terms(run_cordon(project, {"--preset", "quick", "-R", "system|_a"})) ==
        Verdicts{{"unit_a", "passed"}});
  CHECK(run_cordon(project, {"--preset", "absent"}).status == 2);
}

TEST_CASE("--build builds first, and a failed build runs nothing") {
  const Project project(R"cmake(
    add_custom_target(made ALL COMMAND cp ../source made)
    sh(finds "echo ran >>log; test -f made")
  )cmake");
  CHECK(project.cordon({"--build"}).status != 0);
  CHECK(project.read("build/log").empty());
  project.write("source", "");
  CHECK(project.cordon({"--build"}).status == 0);
}

TEST_CASE("hooks run once around the tests, and can fail the run") {
  const Project project("sh(test \"echo test >>log\")");
  const auto run_with = [&](const std::string& before, const std::string& after) {
    project.write("build/log", "");
    project.write("build/CTestCustom.cmake", "set(CTEST_CUSTOM_PRE_TEST \"sh -c 'echo before >>log && " + before +
                                                 "'\")\nset(CTEST_CUSTOM_POST_TEST \"sh -c 'echo after >>log && " +
                                                 after + "'\")");
    return project.cordon().status;
  };
  CHECK(run_with("true", "true") == 0);
  CHECK(project.read("build/log") == "before\ntest\nafter\n");
  CHECK(run_with("true", "false") != 0);
  CHECK(run_with("false", "true") != 0);
  CHECK(project.read("build/log") == "before\n");
}

TEST_CASE("a property without effect is named") {
  const RunOutcome outcome = Project("sh(test true ATTACHED_FILES log)").cordon();
  CHECK(contains(outcome.out + outcome.err, "ATTACHED_FILES"));
}

}  // namespace
}  // namespace cordon::testing
