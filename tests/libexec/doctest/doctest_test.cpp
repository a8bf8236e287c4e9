#include "frameworks/doctest/listing.hpp"
#include "frameworks/doctest/reader.hpp"
#include "support/adapter.hpp"
#include "support/catch.hpp"
#include "support/cordon.hpp"

namespace cordon::testing {
namespace {

std::vector<ListedCase> unfiltered(Listing listing) {
  std::erase_if(listing.cases, [](const ListedCase& one) { return one.availability == Availability::filtered; });
  return listing.cases;
}

TEST_CASE("a doctest program that counts its allocations frees as much in a fork") {
  const auto run = [](const char* launch) {
    return run_cordon({subject("doctest_counted"), launch, "-j1", "-k", "passes or warns", "--", "-ts=plain"});
  };
  const RunOutcome forked = run("--launch=auto");
  const RunOutcome fresh = run("--launch=exec");
  CHECK(forked["passes"]["launch"] == "fork-at-case");
  CHECK(contains(fresh["passes"].err, "blocks left"));
  CHECK(forked["passes"].err == fresh["passes"].err);
}

TEST_CASE("doctest cases get the same verdicts alone and together, with and without the preload") {
  const std::string program = GENERATE("doctest_cases", "doctest_static");
  const std::string isolation = GENERATE("case", "program");
  CAPTURE(program, isolation);
  const RunOutcome run = run_cordon({subject(program), "--isolate", isolation, "--", "-ts=plain"});
  CHECK(run.suites.at(0).framework == "doctest");
  CHECK(run.verdicts() == Verdicts{{"passes", "passed"},
                                   {"fails", "failed assertion"},
                                   {"throws", "failed exception"},
                                   {"off", "skipped"},
                                   {"warns", "passed"},
                                   {"subcases", "failed assertion"},
                                   {"fails as it should", "passed"},
                                   {"should fail", "failed unexpected-pass"},
                                   {"may fail", "passed"},
                                   {"fails once as expected", "passed"},
                                   {"fails too seldom", "failed unexpected-pass"},
                                   {"slow", "failed assertion"},
                                   {"twin", "passed"},
                                   {"twin #2", "failed assertion"}});
  CHECK(contains(run["fails"].message, "cases.cpp:19: CHECK( 1 + 1 < 2 )\n  values: 2 <  2\n  logged: while adding"));
  CHECK(contains(run["throws"].message, "ledger is closed"));
  CHECK(contains(run["subcases"].message, "inside\n  in subcase: bad"));
  CHECK(contains(run["slow"].message, "limit of 0.001 s"));
  if (program == "doctest_cases" || isolation == "case") CHECK(run["fails"].out == "second words\n");
}

TEST_CASE("no fault in a doctest case looks like a pass") {
  const RunOutcome run = run_cordon({subject("doctest_cases"), "-k", "tag:faults"});
  CHECK(run.verdicts() == Verdicts{{"before the crash", "passed"},
                                   {"crashes", "unresolved crash test"},
                                   {"exits", "unresolved no-done test"},
                                   {"frees twice", "unresolved crash test"},
                                   {"child finishes", "unresolved no-done test"},
                                   {"child aborts", "passed"},
                                   {"closes descriptors", "passed"},
                                   {"bad setup", "unresolved crash setup"},
                                   {"bad teardown", "unresolved crash teardown"}});
  CHECK(run["crashes"].has_frame("store_at_zero"));
  CHECK(contains(run["crashes"].message, "seen before the crash"));
  CHECK(contains(run["crashes"].out, "last words"));

  const RunOutcome stripped = run_cordon({subject("doctest_static"), "--", "-tc=crashes,exits,child aborts"});
  CHECK(stripped.verdicts() ==
        Verdicts{{"crashes", "unresolved crash"}, {"exits", "unresolved no-done"}, {"child aborts", "passed"}});
}

TEST_CASE("a crash among doctest cases lands on the running one") {
  const std::string program = GENERATE("doctest_cases", "doctest_static");
  const RunOutcome run = run_cordon({subject(program), "--isolate", "program", "-k", "tag:faults or fails"});
  CHECK(run["fails"].status == "failed");
  CHECK(run["before the crash"].status == "passed");
  CHECK(run["crashes"].verdict.starts_with("unresolved crash"));
  CHECK(run["exits"].status == "blocked");
}

TEST_CASE("doctest flags that cannot be honoured are refused, unless they are another runner's") {
  const std::string flag = GENERATE("-r=junit", "--dt-out=x", "--order-by=name", "-ltc", "--no-exitcode", "-q");
  const Workspace workspace;
  const Listing refused = Adapter("doctest", {subject("doctest_cases"), {flag}}, workspace).list();
  CHECK(refused.result == Recognised::Result::refused);
  CHECK(refused.notice.starts_with(flag + " cannot be honoured; "));

  Adapter adapter("doctest", {.path = subject("doctest_cases"), .arguments = {flag}, .keep_arguments = true},
                  workspace);
  const Listing kept = adapter.list();
  CHECK(kept.result == Recognised::Result::one_case);
  CHECK(kept.notice.empty());
  CHECK(adapter.starts() == 0);
  CHECK(adapter.select({.dialect = kept.dialect}).arguments == Words{flag});
}

TEST_CASE("doctest's own switches keep their meaning") {
  const RunOutcome run = run_cordon({subject("doctest_cases"), "--", "--no-skip", "-tc=OFF,sub*", "-sce=bad", "-nb=0"});
  CHECK(run.verdicts() == Verdicts{{"off", "failed assertion"}, {"subcases", "passed"}});
}

TEST_CASE("a program that holds doctest but ignores its flags is one case") {
  const RunOutcome run = run_cordon({subject("doctest_cases")}, {"IGNORE_FLAGS=1"});
  CHECK(run.verdicts() == Verdicts{{"doctest_cases", "failed exit-code"}});
}

TEST_CASE("any name selects exactly its doctest case") {
  // The larger program is run unsorted.
  const std::size_t count = GENERATE(40U, 120U);
  std::mt19937 random(static_cast<unsigned>(count));
  std::string names(1, '\0');
  for (std::size_t index = 1; index < count; ++index) names += awkward_name(random) + '\0';
  const Workspace workspace;
  workspace.write("names", names);
  Adapter adapter(
      "doctest",
      {.path = subject("doctest_cases"), .arguments = {"-ts=made"}, .environment = {"NAMES=names", "RAN=ran"}},
      workspace);
  const std::vector<ListedCase> cases = unfiltered(adapter.list());
  REQUIRE(cases.size() == count);

  std::vector<ListedCase> some;
  for (const ListedCase& one : cases) {
    CAPTURE(one.id.name);
    CHECK(runs_exactly(adapter, workspace, {one}));
    if (one.availability == Availability::runnable && random() % 4 != 0) some.push_back(one);
  }
  REQUIRE(some.size() > 5);
  CHECK(runs_exactly(adapter, workspace, {cases.begin() + 5, cases.begin() + 30}));
  CHECK(runs_exactly(adapter, workspace, some));
  CHECK(runs_exactly(adapter, workspace, some, 7));
}

TEST_CASE("a damaged doctest report passes no case that failed or did not end") {
  const Workspace workspace;
  Adapter adapter("doctest", {subject("doctest_cases"), {"-tc=fails,throws,passes"}}, workspace);
  Run run{.whole_program = true};
  for (const ListedCase& one : unfiltered(adapter.list())) run.cases.push_back(one.id);
  const std::string listing = adapter.last().report;
  REQUIRE(adapter.run(run).at(0).passed());
  const std::string report = adapter.last().report;

  std::mt19937 random(3);
  const auto read = [&](std::string_view text) {
    RecordingLog log(run.cases.size());
    replay(*doctest::read_report(run, log, true), text, random);
    return log.cases;
  };
  const std::size_t first_end = report.find("/>", report.find("<OverallResultsAsserts")) + 2;
  for (std::size_t size = 0; size < report.size(); ++size) {
    const std::vector<RecordedCase> cases = read(report.substr(0, size));
    REQUIRE(cases[0].passed() == (size >= first_end));
    REQUIRE_FALSE((cases[1].passed() || cases[2].passed()));
  }
  for (int round = 0; round < 1000; ++round) {
    const std::vector<RecordedCase> cases = read(mangled(report, random));
    REQUIRE_FALSE(cases[1].passed());
    const auto entries = doctest::parse_listing(mangled(listing, random));
    if (entries) REQUIRE(entries->size() == run.cases.size());
  }
}

}  // namespace
}  // namespace cordon::testing
