// Runs real Catch2 programs through cordon, in each version that was built.
#include <algorithm>
#include <random>
#include <set>

#include "support/catch.hpp"
#include "support/cordon.hpp"

using namespace cordon::testing;

namespace {

std::string each_lane() { return GENERATE(values<std::string>({CORDON_CATCH2_LANES})); }

bool is_version_3(const std::string& program) {
  return contains(Workspace().execute({subject(program), "--libidentify"}).out, " 3.");
}

std::string names_variable(const Workspace& workspace, const Words& names) {
  std::string text;
  for (const std::string& name : names) text.append(name).push_back('\0');
  return "SUBJECT_NAMES=" + workspace.write("names", text);
}

Verdicts tame_verdicts() {
  return {{"passes", "passed"},
          {"fails", "failed assertion"},
          {"throws", "failed exception"},
          {"branches", "failed assertion"},
          {"fails as it should", "passed"},
          {"should have failed", "failed unexpected-pass"},
          {"fails as it may", "passed"},
          {"need not fail", "passed"},
          {"has many tags", "passed"},
          {"outlives an aborted child", "passed"},
          {"comes last", "passed"}};
}

// Distinct names, made of what a test spec, a listing or a report could mistake.
Words awkward_names(std::mt19937& random, std::size_t count) {
  const Words pieces{"a",
                     "A",
                     "b",
                     " ",
                     "*",
                     "*",
                     "\\",
                     ",",
                     "[",
                     "]",
                     "\"",
                     "~",
                     "#",
                     "-",
                     "--",
                     "\n",
                     "\t",
                     "\r",
                     "<",
                     "&",
                     "\x01",
                     "\xff",
                     ": ",
                     "\\x01",
                     "é",
                     "[@x]",
                     "exclude:",
                     "0.000 s: ",
                     std::string(70, 'w'),
                     "'"};
  std::set<std::string> names{"star*", "starling", "*", "Twin", "twin", " twin", "exclude:a", "\"#a\"", "#a", "--help"};
  while (names.size() < count) {
    std::string name;
    for (auto size = 1 + (random() % 4); size > 0; --size) name += pieces[random() % pieces.size()];
    names.insert(name);
  }
  return {names.begin(), names.end()};
}

// Each generated case prints its place, and fails when that is odd.
void check_each_is_itself(const RunOutcome& run, const Words& names) {
  INFO(run.err);
  REQUIRE(run.suites.size() == 1);
  REQUIRE(run.suites[0].cases.size() == names.size());
  for (std::size_t place = 0; place < names.size(); ++place) {
    const ReportedCase& one = run.suites[0].cases[place];
    INFO("'" << names[place] << "': " << one.message);
    CHECK(one.verdict == (place % 2 == 0 ? "passed" : "failed assertion"));
    CHECK(contains(one.out, "<" + std::to_string(place) + ">"));
    CHECK(contains(one["tags"], "\"n" + std::to_string(place) + "\""));
  }
}

}  // namespace

TEST_CASE("cases that end get the same verdicts, text and output alone and together") {
  const std::string lane = each_lane();
  const std::string isolation = GENERATE("case", "program");
  CAPTURE(lane, isolation);
  const RunOutcome run = run_cordon({subject(lane), "--isolate", isolation, "-k", "tag:tame"});
  CHECK(run.status == 1);
  CHECK(run.verdicts() == tame_verdicts());
  CHECK(run.suites.at(0).framework == "catch2");

  for (const char* part : {"cases.cpp:", "CHECK( sum == 4 )", "3 == 4", "while adding", "first line"}) {
    CHECK(contains(run["fails"].message, part));
  }
  CHECK(contains(run["throws"].message, "ledger is closed"));
  CHECK(contains(run["branches"].message, "2 != 2\nin section:\n  outer\n  inner"));
  CHECK(contains(run["fails as it should"].out, "known bug"));
  for (const char* part : {"to cout <&>\n", "to printf\n", "take care"}) CHECK(contains(run["passes"].out, part));
  CHECK(run["passes"].err == "to cerr\n");
  CHECK(run["fails"].out.empty());
  CHECK(run["comes last"].out.empty());
  for (const char* tag : {"the first of several long tags", "a-second-one-with-hyphens", "and then a third one"}) {
    CHECK(contains(run["has many tags"]["tags"], '"' + std::string(tag) + '"'));
  }
}

TEST_CASE("a fault is laid to its case, with its stack, earlier failures and output") {
  const std::string lane = each_lane();
  CAPTURE(lane);
  const RunOutcome run = run_cordon({subject(lane), "--", "[fault],[preloaded]"});
  CHECK(run.verdicts() == Verdicts{{"closes descriptors", "passed"},
                                   {"crashes", "unresolved crash test"},
                                   {"exits", "unresolved no-done test"},
                                   {"frees twice", "unresolved crash test"},
                                   {"lets a child finish", "unresolved no-done test"},
                                   {"crashes in set-up", "unresolved crash setup"},
                                   {"crashes in teardown", "unresolved crash teardown"}});
  CHECK(contains(run["crashes"].message, "seen before the crash"));
  CHECK(run["crashes"].has_frame("store_at_zero"));
  CHECK(run["frees twice"].has_frame("release_twice"));
  CHECK(run["exits"].has_frame("quit_early"));
  CHECK(run["crashes"].out == "last words");
  CHECK(run["exits"].out == "last words");
}

TEST_CASE("in a shared process, a fault spares the cases before it and blocks those after") {
  const std::string lane = each_lane();
  const auto fault = GENERATE(table<std::string, std::string>(
      {{"crashes", "crash"}, {"exits", "no-done"}, {"hangs", "timeout"}, {"frees twice", "crash"}}));
  const std::string name = std::get<0>(fault);
  const std::string cause = std::get<1>(fault);
  CAPTURE(lane, name);
  const RunOutcome run = run_cordon({subject(lane), "--isolate", "program", "--timeout", name == "hangs" ? "2s" : "60s",
                                     "--", "passes,throws,comes last," + name});
  CHECK(run.verdicts() == Verdicts{{"passes", "passed"},
                                   {"throws", "failed exception"},
                                   {name, "unresolved " + cause + " test"},
                                   {"comes last", "blocked " + cause}});
  // Catch2 2 frees what it has captured while the process exits.
  const bool keeps_output = name != "frees twice" && (name != "exits" || is_version_3(lane));
  if (keeps_output) CHECK(contains(run[name].out, "last words"));
  if (name == "crashes") CHECK(contains(run[name].message, "seen before the crash"));
}

TEST_CASE("a case can skip itself") {
  const std::string lane = each_lane();
  if (!is_version_3(lane)) return;
  const std::string isolation = GENERATE("case", "program");
  const RunOutcome run = run_cordon({subject(lane), "--isolate", isolation, "--", "[skips]"});
  CHECK(run.verdicts() == Verdicts{{"skips", "skipped"}, {"fails and skips", "failed assertion"}});
  CHECK(run["skips"].message.ends_with(": no printer"));
}

TEST_CASE("a hidden case runs only when the test spec names it") {
  const std::string lane = each_lane();
  CHECK(run_cordon({subject(lane), "-k", "hidden or passes"}).verdicts() ==
        Verdicts{{"hidden", "skipped"}, {"passes", "passed"}});
  CHECK(run_cordon({subject(lane), "--", "[secret],[quick]"}).verdicts() ==
        Verdicts{{"hidden", "passed"}, {"passes", "passed"}});
  CHECK(run_cordon({subject(lane), "--", "no such case"}).status == 3);
}

TEST_CASE("any name selects exactly its case, but for twins under Catch2 2") {
  const std::string lane = each_lane();
  const unsigned seed = GENERATE(1U, 2U, 3U);
  CAPTURE(lane, seed);
  std::mt19937 random(seed);
  const Words names = awkward_names(random, 60);
  const Workspace workspace;
  const Words environment{names_variable(workspace, names)};

  const RunOutcome alone = run_cordon(workspace, {subject(lane), "--", "[generated]"}, environment);
  check_each_is_itself(alone, names);
  const auto folded = [](std::string name) {
    std::replace(name.begin(), name.end(), 'A', 'a');
    std::replace(name.begin(), name.end(), 'T', 't');
    name.erase(name.find_last_not_of(" \t\r\n") + 1);
    return name.erase(0, name.find_first_not_of(" \t\r\n"));
  };
  const bool separates_twins = is_version_3(lane);
  for (std::size_t place = 0; place < names.size(); ++place) {
    const auto is_twin = [&](const std::string& other) { return folded(other) == folded(names[place]); };
    const std::string& out = alone.suites[0].cases[place].out;
    INFO(names[place]);
    CHECK(std::count(out.begin(), out.end(), '<') ==
          (separates_twins ? 1 : std::count_if(names.begin(), names.end(), is_twin)));
  }

  check_each_is_itself(run_cordon(workspace, {subject(lane), "--isolate", "program", "--", "[generated]"}, environment),
                       names);
  check_each_is_itself(
      run_cordon(workspace, {subject(lane), "--isolate", "program", "-k", "tag:generated"}, environment), names);
}

TEST_CASE("a selection too long for a command line still runs in one process") {
  const std::string lane = each_lane();
  Words names;
  for (int place = 0; place < 200; ++place) names.push_back(std::to_string(place) + std::string(700, 'x') + ", [y]");
  names.emplace_back("two\nlines");
  const Workspace workspace;
  check_each_is_itself(run_cordon(workspace, {subject(lane), "--isolate", "program", "-k", "tag:generated"},
                                  {names_variable(workspace, names)}),
                       names);
}

TEST_CASE("a repeated name is an error in Catch2 2, and two cases in Catch2 3") {
  const std::string lane = each_lane();
  const Workspace workspace;
  const RunOutcome run =
      run_cordon(workspace, {subject(lane), "--", "[generated]"}, {names_variable(workspace, {"same", "same"})});
  if (is_version_3(lane)) {
    CHECK(run.verdicts() == Verdicts{{"same", "passed"}, {"same #2", "failed assertion"}});
  } else {
    CHECK(run.verdicts() == Verdicts{{lane, "unresolved listing"}});
    CHECK(contains(run[lane].err, "already defined"));
  }
}

TEST_CASE("flags that would displace cordon's are refused with advice") {
  const std::string lane = each_lane();
  const auto row = GENERATE(table<Words, std::string>({{{"-r", "junit"}, "--junit"},
                                                       {{"--out=file"}, "--junit"},
                                                       {{"--order", "rand"}, "--shuffle"},
                                                       {{"--list-tests"}, "cordon list"},
                                                       {{"--shard-count", "2"}, "--shard"},
                                                       {{"-sa"}, "--fail-fast"},
                                                       {{"[a,b]"}, "Invalid Filter: [a,b]"},
                                                       {{"passes,\"a,b\""}, "Invalid Filter"},
                                                       {{"--no-such-flag"}, "Unrecognised token: --no-such-flag"}}));
  Words arguments{subject(lane), "--"};
  arguments.insert(arguments.end(), std::get<0>(row).begin(), std::get<0>(row).end());
  const RunOutcome run = run_cordon(arguments);
  CAPTURE(lane, run.err);
  CHECK(run.status == 2);
  CHECK(contains(run.err, std::get<1>(row)));
}

TEST_CASE("other flags reach the program, and a test spec is told from its own words") {
  const std::string lane = each_lane();
  const auto row = GENERATE(table<Words, std::string>({{{"--flavour", "mint", "passes,throws"}, "flavour: mint"},
                                                       {{"passes,throws", "--flavour=mint"}, "flavour: mint"},
                                                       {{"--loud", "passes,throws"}, "to cout"},
                                                       {{"-sd", "no", "passes,throws"}, "PASSED"},
                                                       {{"-v", "quiet", "passes,throws"}, "to cout"},
                                                       {{"-f", "wanted"}, "to cout"},
                                                       {{"passes,throws", "--", "-r"}, "after the separator: -r"}}));
  Words arguments{subject(lane), "--"};
  arguments.insert(arguments.end(), std::get<0>(row).begin(), std::get<0>(row).end());
  const Workspace workspace;
  workspace.write("wanted", "passes\nthrows\n");
  const RunOutcome run = run_cordon(workspace, arguments);
  CAPTURE(lane, arguments, run.err);
  REQUIRE(run.verdicts() == Verdicts{{"passes", "passed"}, {"throws", "failed exception"}});
  CHECK(contains(run["passes"].out, std::get<1>(row)));
}

TEST_CASE("noise at start-up and Bazel's variables change nothing") {
  const std::string lane = each_lane();
  const Workspace workspace;
  const RunOutcome run =
      run_cordon(workspace, {subject(lane), "-k", "tag:tame"},
                 {"SUBJECT_MAIN=noisy", "BAZEL_TEST=1", "TESTBRIDGE_TEST_ONLY=passes", "XML_OUTPUT_FILE=bazel.xml",
                  "TEST_SHARD_INDEX=1", "TEST_TOTAL_SHARDS=2", "TEST_SHARD_STATUS_FILE=status"});
  CHECK(run.verdicts() == tame_verdicts());
  CHECK(workspace.read("bazel.xml").empty());
}

TEST_CASE("the exit status must agree with the report") {
  CHECK(run_cordon({subject(each_lane()), "--", "passes"}, {"SUBJECT_MAIN=sour"})["passes"].verdict ==
        "failed exit-code");
}

TEST_CASE("a program that ignores the flags is one case") {
  const std::string lane = each_lane();
  const RunOutcome run = run_cordon({subject(lane)}, {"SUBJECT_MAIN=deaf"});
  CHECK(run.verdicts() == Verdicts{{lane, "failed exit-code"}});
}

TEST_CASE("stripped, static and shared-library builds are recognised") {
  const std::string program = GENERATE(values<std::string>({CORDON_CATCH2_BUILDS}));
  const std::string isolation = GENERATE("case", "program");
  CAPTURE(program, isolation);
  CHECK(run_cordon({subject(program), "--isolate", isolation, "-k", "tag:tame"}).verdicts() == tame_verdicts());
  const RunOutcome run = run_cordon({subject(program), "--", "crashes,exits,lets a child finish"});
  REQUIRE(run.verdicts().size() == 3);
  for (const ReportedCase& one : run.suites.at(0).cases) CHECK(one.status == "unresolved");
}

TEST_CASE("a script in front of the program is asked for its version") {
  const Workspace workspace;
  const std::string script = workspace.script("front", "exec '" + subject(each_lane()) + "' \"$@\"");
  CHECK(run_cordon(workspace, {script, "--framework", "catch2", "-k", "tag:tame"}).verdicts() == tame_verdicts());
}
