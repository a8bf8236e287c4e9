#include "history/recorder.hpp"

#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

// Records a run of one suite, whose cases crash into the bucket that they are given, or else pass.
RunResult record(Database& store, const std::map<std::string, std::string>& cases, Retention retention = {},
                 std::chrono::days age = {}) {
  RunResult result{.suites = {{"suite", "gtest"}}, .started = std::chrono::system_clock::now() - age};
  Recorder recorder(store, {}, retention);
  recorder.begin();
  for (const auto& [name, bucket] : cases) {
    const Verdict verdict = bucket.empty() ? Verdict{Status::passed} : Verdict{Status::unresolved, Cause::crash};
    CaseResult one{.name = name, .attempts = {{.verdict = verdict, .out = std::string(1000, 'x'), .bucket = bucket}}};
    if (!bucket.empty()) result.buckets.push_back({bucket, "null dereference", "in_" + bucket + "()"});
    recorder.observe(event::CaseFinished{"suite", one, result.buckets}, {});
    result.suites[0].cases.push_back(std::move(one));
  }
  result.suites[0].filtered_out = 1;
  const RunId run = recorder.finish(result);
  HistoryReader(store, "").add_past_outcomes(result, run, true);
  return result;
}

std::string states_of(const RunResult& result) {
  std::string text;
  for (const Bucket& bucket : result.buckets) text += fmt::format("{} {}, ", bucket.id, name_of(bucket.state));
  return text;
}

TEST_CASE("a bucket is new, then known, and gone once its cases have run without it") {
  const Workspace workspace;
  Database store = open_store_to_write(workspace.path() / ".cordon");
  const RunResult first = record(store, {{"a", "b1"}, {"b", "b2"}});
  CHECK(states_of(first) == "b1 new, b2 new, ");
  const RunResult second = record(store, {{"a", "b1"}, {"c", "b3"}});
  CHECK(states_of(second) == "b1 known, b3 new, ");
  CHECK(second.buckets[0].first_seen == first.buckets[0].first_seen);
  const RunResult third = record(store, {{"a", ""}, {"d", "b4"}});
  CHECK(states_of(third) == "b4 new, b1 gone, ");
  CHECK(third.suites[0].cases[0].history.size() == 2);
  CHECK(third.suites[0].cases[0].history[0].status == Status::unresolved);
  const std::string text = verb(workspace, {"triage"}).out;
  CAPTURE(text);
  CHECK(text.starts_with("new    b4  null dereference in in_b4()   1 case\n"));
  CHECK(contains(text, "known  b2"));
  CHECK(contains(text, "gone   b1"));
  CHECK(text.ends_with("4 buckets: 1 new, 2 known, 1 gone\n"));
}

TEST_CASE("retention drops results by count, size and age, and outcomes outlive results") {
  const Workspace workspace;
  Database store = open_store_to_write(workspace.path());
  HistoryReader history(store, "");
  const auto rows = [&] { return store.run("SELECT count(*) FROM attempts"); };
  record(store, {{"ancient", "b1"}}, {}, std::chrono::days(91));
  for (int round = 0; round < 5; ++round) record(store, {{"a", ""}}, {.runs = 3, .outcomes = 4});
  CHECK(rows() == 3);
  CHECK(history.runs(9).size() == 5);
  CHECK(store.run("SELECT count(*) FROM buckets") == 0);
  REQUIRE(history.cases().size() == 1);
  CHECK(history.cases()[0].outcomes.size() == 4);
  record(store, {{"a", ""}}, {.bytes = 10});
  CHECK(rows() == 1);
}

}  // namespace
}  // namespace cordon::testing
