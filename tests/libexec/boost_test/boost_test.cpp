#include "frameworks/boost_test/reader.hpp"
#include "frameworks/boost_test/selection.hpp"
#include "support/adapter.hpp"
#include "support/catch.hpp"
#include "support/cordon.hpp"

namespace cordon::testing {
namespace {

std::vector<ListedCase> running(Listing listing) {
  std::erase_if(listing.cases, [](const ListedCase& one) {
    return one.availability == Availability::filtered || one.availability == Availability::disabled;
  });
  return listing.cases;
}

TEST_CASE("Boost cases get the same verdicts alone and together, with and without the preload") {
  const std::string program = GENERATE("boost_cases", "boost_static");
  const std::string isolation = GENERATE("case", "program");
  CAPTURE(program, isolation);
  const RunOutcome run =
      run_cordon({subject(program), "--isolate", isolation, "--", "--run_test=!faults", "--", "--report_sink=own"},
                 {"BOOST_TEST_RESULT_CODE=no", "BOOST_TEST_LIST_CONTENT=HRF", "BOOST_TEST_OUTPUT_FORMAT=HRF"});
  CHECK(run.suites.at(0).framework == "boost");
  CHECK(run.verdicts() == Verdicts{{"plain/needs_passing", "passed"},
                                   {"plain/passes", "passed"},
                                   {"plain/fails", "failed assertion"},
                                   {"plain/throws", "failed exception test"},
                                   {"plain/off", "skipped"},
                                   {"plain/warns", "passed"},
                                   {"plain/fails_as_expected", "passed"},
                                   {"plain/fails_too_often", "failed assertion"},
                                   {"plain/unmet", "skipped"},
                                   {"plain/needs_failing", "skipped"},
                                   {"plain/needs_disabled", "skipped"},
                                   {"plain/fixture_throws", "unresolved exception setup"},
                                   {"plain/data/_0", "passed"},
                                   {"plain/data/_1", "failed assertion"},
                                   {"plain/typed<char>", "passed"},
                                   {"plain/typed<int>", "failed assertion"},
                                   {"plain/unmet_suite/member", "skipped"},
                                   {"plain/bad_start/member", "unresolved exception setup"},
                                   {"plain/bad_end/member", "unresolved assertion teardown"}});
  CHECK(contains(run["plain/fails"].message, "cases.cpp:62: check 1 + 1 < 2 has failed"));
  CHECK(contains(run["plain/fails"].message, "while adding"));
  CHECK(contains(run["plain/throws"].message, "ledger is closed"));
  CHECK(contains(run["plain/unmet"].message, "no scanner"));
  CHECK(contains(run["plain/needs_failing"].message, "\"plain/fails\" has failed"));
  if (program == "boost_cases" || isolation == "case") CHECK(run["plain/fails"].out == "second words\n");
}

TEST_CASE("no fault in a Boost case looks like a pass") {
  const RunOutcome run = run_cordon({subject("boost_cases"), "-k", "not tag:quick"});
  CHECK(run.verdicts() == Verdicts{{"faults/before_the_crash", "passed"},
                                   {"faults/crashes", "unresolved crash test"},
                                   {"faults/needs_crashing", "unresolved crash setup"},
                                   {"faults/exits", "unresolved no-done test"},
                                   {"faults/frees_twice", "unresolved crash test"},
                                   {"faults/child_finishes", "unresolved no-done test"},
                                   {"faults/closes_descriptors", "passed"},
                                   {"faults/bad_setup", "unresolved crash setup"},
                                   {"faults/bad_teardown", "unresolved crash teardown"},
                                   {"faults/bad_end/member", "unresolved crash teardown"},
                                   {"faults/bad_start/member", "unresolved crash setup"}});
  CHECK(run["faults/crashes"].has_frame("store_at_zero"));
  CHECK(contains(run["faults/crashes"].message, "seen before the crash"));
  CHECK(contains(run["faults/crashes"].out, "last words"));
  CHECK(contains(run["faults/needs_crashing"].message, "its dependency faults/crashes"));
}

TEST_CASE("a crash among Boost cases lands on the running one") {
  const std::string program = GENERATE("boost_cases", "boost_static");
  const auto together = [&](const std::string& filter) {
    return run_cordon({subject(program), "--isolate", "program", "--", "-t", filter});
  };
  const RunOutcome run = together("plain/fails:faults/before*,crashes,exits");
  CHECK(run["plain/fails"].status == "failed");
  CHECK(run["faults/before_the_crash"].status == "passed");
  CHECK(run["faults/crashes"].verdict.starts_with("unresolved crash"));
  CHECK(run["faults/exits"].status == "blocked");

  const RunOutcome teardown = together("faults/bad_end,bad_start");
  CHECK(teardown["faults/bad_end/member"].verdict == "unresolved crash teardown");
  CHECK(teardown["faults/bad_start/member"].status == "blocked");
}

TEST_CASE("a global fixture's failure reaches each Boost case") {
  const std::string isolation = GENERATE("case", "program");
  const auto with_global = [&](const std::string& wish, const std::string& filter) {
    return run_cordon({subject("boost_cases"), "--isolate", isolation, "--", "-t", filter}, {"GLOBAL=" + wish})
        .verdicts();
  };
  CHECK(with_global("throws", "plain/passes,warns") ==
        Verdicts{{"plain/passes", "unresolved exception setup"}, {"plain/warns", "unresolved exception setup"}});
  CHECK(with_global("leaves a mess", "plain/passes,fails") ==
        Verdicts{{"plain/passes", "unresolved assertion teardown"}, {"plain/fails", "failed assertion"}});
  CHECK(with_global("silences", "plain/passes,fails,fails_as_expected,unmet") ==
        Verdicts{{"plain/passes", "passed"},
                 {"plain/fails", "failed assertion"},
                 {"plain/fails_as_expected", "passed"},
                 {"plain/unmet", "skipped"}});
  CHECK(with_global("silences", "faults/before*,crashes") ==
        Verdicts{{"faults/before_the_crash", "passed"}, {"faults/crashes", "unresolved crash test"}});
}

TEST_CASE("a filter lists the cases that Boost itself runs, in its order") {
  const std::string filter = GENERATE("!faults", "@sums", "plain/needs*", "*/*ails:!plain/throws", "+plain/off:!faults",
                                      "plain/needs_passing:!plain/passes", "plain/data/_1", "plain/*ail*,warns");
  CAPTURE(filter);
  const Workspace workspace;
  const std::string log =
      workspace.execute({subject("boost_cases"), "-l", "test_suite", "--no_color_output", "-t", filter}).out;
  std::size_t place = 0;
  std::size_t entered = 0;
  Adapter adapter("boost", {subject("boost_cases"), {"--run=" + filter}}, workspace);
  for (const ListedCase& one : running(adapter.list())) {
    const std::string& path = one.id.name;
    // A precondition, a fixture or a failed dependency stops these before they are entered.
    if (contains(path, "unmet") || contains(path, "bad_start") || contains(path, "needs_failing")) continue;
    if (path == "plain/needs_disabled" && contains(log, "must not run")) continue;
    CAPTURE(path);
    place = log.find("Entering test case \"" + path.substr(path.rfind('/') + 1) + "\"", place);
    REQUIRE(place != std::string::npos);
    ++entered;
  }
  for (place = 0; (place = log.find("Entering test case", place + 1)) != std::string::npos;) --entered;
  CHECK(entered == 0);
}

TEST_CASE("Boost flags that cannot be honoured are refused, unless they are another runner's") {
  const Words flags = GENERATE(Words{"--logger=JUNIT"}, Words{"-r", "detailed"}, Words{"--no_result_code"},
                               Words{"--rand=3"}, Words{"--list_content"}, Words{"--catch_system_error=yes"});
  const Workspace workspace;
  const Listing refused = Adapter("boost", {subject("boost_cases"), flags}, workspace).list();
  CHECK(refused.result == Recognised::Result::refused);
  CHECK(refused.notice.starts_with(flags[0] + " cannot be honoured; "));

  Adapter adapter("boost", {.path = subject("boost_cases"), .arguments = flags, .keep_arguments = true}, workspace);
  const Listing kept = adapter.list();
  CHECK(kept.result == Recognised::Result::one_case);
  CHECK(kept.notice.empty());
  CHECK(adapter.starts() == 0);
  CHECK(adapter.select({.dialect = kept.dialect}).arguments == flags);
}

TEST_CASE("a Boost program that gives no listing says why") {
  const RunOutcome typo = run_cordon({subject("boost_cases"), "--", "--run_tset=plain"});
  CHECK(typo.status == 2);
  CHECK(contains(typo.err, "run_tset"));

  const Workspace workspace;
  workspace.write("names", std::string("twin\0twin\0", 10));
  const RunOutcome twins = run_cordon(workspace, {subject("boost_cases")}, {"NAMES=names"});
  CHECK(twins["boost_cases"].verdict == "unresolved listing");
  CHECK(contains(twins["boost_cases"].err, "registered multiple times"));

  CHECK(run_cordon({subject("boost_cases")}, {"IGNORE_FLAGS=1"})["boost_cases"].verdict == "failed exit-code");
}

TEST_CASE("any name selects exactly its Boost case") {
  std::mt19937 random(5);
  std::string names;
  constexpr std::size_t count = 100;
  // Boost refuses namesakes.
  for (std::size_t index = 0; index < count; ++index) {
    names += awkward_name(random) + std::to_string(index) + awkward_name(random) + '\0';
  }
  const Workspace workspace;
  workspace.write("names", names);
  Adapter adapter(
      "boost", {.path = subject("boost_cases"), .arguments = {"-t", "made"}, .environment = {"NAMES=names", "RAN=ran"}},
      workspace);
  const std::vector<ListedCase> cases = running(adapter.list());
  REQUIRE(cases.size() == count);

  std::vector<ListedCase> some;
  for (const ListedCase& one : cases) {
    CAPTURE(one.id.name);
    CHECK(runs_exactly(adapter, workspace, {one}));
    if (random() % 2 == 0) some.push_back(one);
  }
  CHECK(runs_exactly(adapter, workspace, some));
  CHECK(runs_exactly(adapter, workspace, some, 1));
}

TEST_CASE("a damaged Boost report passes no case that failed or did not end") {
  const Workspace workspace;
  Adapter adapter("boost", {subject("boost_cases"), {"-t", "plain/passes,fails"}}, workspace);
  Run run;
  for (const ListedCase& one : running(adapter.list())) run.cases.push_back(one.id);
  const std::string listing = adapter.last().report;
  REQUIRE(adapter.run(run).at(0).passed());
  const std::string text = adapter.last().report;
  const std::string results = workspace.read("input");
  const std::string report = text + results;

  std::mt19937 random(3);
  const std::size_t first_end = report.find("Leaving test case \"passes\"");
  for (std::size_t size = 0; size < report.size(); size += 3) {
    RecordingLog log(run.cases.size());
    replay(*boost_test::read_log(run, log, {}), report.substr(0, size), random);
    if (size <= first_end) REQUIRE_FALSE(log.cases[0].passed());
    REQUIRE_FALSE(log.cases[1].passed());
  }
  for (int round = 0; round < 500; ++round) {
    RecordingLog log(run.cases.size());
    // Either the log or the final report is enough to fail a case, whatever the exit status.
    const std::string damaged =
        round % 2 == 0 ? mangled(text, random) + "\n" + results : text + mangled(results, random);
    replay(*boost_test::read_log(run, log, {}), damaged, random);
    REQUIRE_FALSE(log.cases[1].passed());

    REQUIRE_FALSE(boost_test::parse_tree(listing.substr(0, random() % listing.size())));
    if (const auto tree = boost_test::parse_tree(mangled(listing, random))) {
      REQUIRE(boost_test::list_cases(*tree, Words{"plain/*:!@sums"}, true).size() < tree->size());
    }
  }
}

}  // namespace
}  // namespace cordon::testing
