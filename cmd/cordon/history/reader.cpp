#include "history/reader.hpp"

#include <algorithm>
#include <unordered_map>

namespace cordon {
namespace {

constexpr std::size_t most_histories = 50'000;

void put_in_order(std::vector<CaseResult>& cases, const std::vector<std::string>& names) {
  std::unordered_map<std::string_view, std::size_t> places;
  for (const std::string& name : names) places.emplace(name, places.size());
  std::vector<std::pair<std::size_t, CaseResult*>> order;
  for (CaseResult& one : cases) {
    const auto found = places.find(one.name);
    order.emplace_back(found == places.end() ? places.size() : found->second, &one);
  }
  std::ranges::sort(order);
  std::vector<CaseResult> sorted;
  sorted.reserve(cases.size());
  for (const auto& [place, one] : order) sorted.push_back(std::move(*one));
  cases = std::move(sorted);
}

bool is_in(const CaseResult& result, const Bucket& bucket) { return result.attempt_in(bucket.id) != nullptr; }

}  // namespace

const CaseOutcome* CaseHistory::last_verdict() const {
  const auto found = std::ranges::find_if(outcomes, &CaseOutcome::is_verdict);
  return found == outcomes.end() ? nullptr : &*found;
}

std::optional<std::string> HistoryReader::variant_of(Database& database, std::optional<RunId> run) {
  Rows rows = database.query("SELECT variant FROM runs WHERE ?1 IN (0, id) ORDER BY id DESC", run.value_or(0));
  return rows.next() ? std::optional(std::string(rows.text(0))) : std::nullopt;
}

std::int64_t HistoryReader::suite_id(std::string_view name) {
  return database_.run("SELECT id FROM suites WHERE variant = ? AND name = ?", variant_, name);
}

std::vector<RunRecord> HistoryReader::runs(std::size_t most, RunId latest) {
  std::vector<RunRecord> runs;
  Rows rows = database_.query(
      "SELECT id, folder, words, started, duration, bytes, details FROM runs"
      " WHERE variant = ? AND id <= ? ORDER BY id DESC",
      variant_, latest);
  while (runs.size() < most && rows.next()) {
    RunRecord& run =
        runs.emplace_back(RunRecord{rows.number(0), std::string(rows.text(1)), unpack_texts(rows.text(2))});
    run.result.variant = variant_;
    run.result.started = date_of(rows.number(3));
    run.result.duration = Duration(rows.number(4));
    run.finished = !rows.is_null(4);
    run.has_results = !rows.is_null(5);
    read_details(rows.text(6), run);
  }
  return runs;
}

std::optional<RunRecord> HistoryReader::run(RunId id) {
  std::vector<RunRecord> found = runs(1, id);
  return !found.empty() && found.front().id == id ? std::optional(std::move(found.front())) : std::nullopt;
}

void HistoryReader::read_cases(RunId run, const CaseKey* only, std::span<SuiteResult> suites) {
  std::unordered_map<std::int64_t, SuiteResult*> by_id;
  for (SuiteResult& suite : suites) by_id[suite_id(suite.name)] = &suite;
  Rows rows = database_.query(
      "SELECT suite, name, number, decides, file, line, case_details, status, cause, stage, message, duration,"
      " stdout, stderr, launch, launch_reason, bucket, slot, started, details, peak_memory, cpu_time"
      " FROM attempts WHERE id >= ? AND id < ? ORDER BY id",
      first_row_of(run), first_row_of(run + 1));
  const auto text = [&](int column) { return std::string(rows.text(column)); };
  while (rows.next()) {
    const auto suite = by_id.find(rows.number(0));
    if (suite == by_id.end() || (only != nullptr && rows.text(1) != only->name)) continue;
    std::vector<CaseResult>& cases = suite->second->cases;
    if (rows.number(2) == 0 || cases.empty()) {
      read_details(rows.text(6),
                   cases.emplace_back(CaseResult{text(1), text(4), static_cast<std::uint32_t>(rows.number(5))}));
    }
    CaseResult& result = cases.back();
    if (rows.number(3) != 0) result.deciding = result.attempts.size();
    Attempt& attempt = result.attempts.emplace_back();
    attempt.verdict = {named(rows.text(7), Status::unresolved), named<Cause>(rows.text(8)), named<Stage>(rows.text(9)),
                       text(10)};
    attempt.duration = Duration(rows.number(11));
    if (!skips_passed_output_ || attempt.verdict.status != Status::passed) {
      attempt.out = text(12);
      attempt.err = text(13);
    }
    attempt.launch = Launch{named<Route>(rows.text(14)), text(15)};
    attempt.bucket = text(16);
    attempt.slot = static_cast<std::uint32_t>(rows.number(17));
    attempt.started = Duration(rows.number(18));
    read_details(rows.text(19), attempt);
    attempt.usage = {static_cast<std::uint64_t>(rows.number(20)), Duration(rows.number(21))};
  }
}

RunResult HistoryReader::results(const RunRecord& run, const CaseKey* only) {
  RunResult result = run.result;
  std::vector<std::vector<std::string>> orders;
  for (Rows rows = database_.query("SELECT name, framework, filtered_out, names FROM run_suites"
                                   " JOIN suites ON suite = id WHERE run = ? ORDER BY place, id",
                                   run.id);
       rows.next();) {
    if (only != nullptr && rows.text(0) != only->suite) continue;
    SuiteResult& suite = result.suites.emplace_back(SuiteResult{std::string(rows.text(0)), std::string(rows.text(1))});
    if (only == nullptr) suite.filtered_out = static_cast<std::size_t>(rows.number(2));
    const auto remark = std::ranges::find(run.exit_status_only, suite.name, &SuiteRemark::suite);
    if (remark != run.exit_status_only.end()) suite.why_exit_status_only = remark->text;
    orders.push_back(unpack_texts(only == nullptr ? rows.text(3) : ""));
  }
  read_cases(run.id, only, result.suites);
  for (std::size_t index = 0; index < orders.size(); ++index) put_in_order(result.suites[index].cases, orders[index]);
  if (!run.finished || only != nullptr) {
    std::erase_if(result.suites, [](const SuiteResult& suite) { return suite.cases.empty(); });
  }
  // A run stores its buckets when it ends, so those of an unfinished run are worked out here.
  for (const BucketHistory& known : run.finished ? std::vector<BucketHistory>() : buckets()) {
    const auto shows_it = [&](const SuiteResult& suite) {
      return std::ranges::any_of(suite.cases, [&](const CaseResult& one) { return is_in(one, known.bucket); });
    };
    if (std::ranges::none_of(result.suites, shows_it)) continue;
    result.buckets.emplace_back(known.bucket).state =
        known.first_run == run.id ? Bucket::State::is_new : Bucket::State::known;
  }
  if (only != nullptr) {
    std::erase_if(result.buckets, [&](const Bucket& bucket) {
      return result.suites.empty() || !is_in(result.suites.front().cases.front(), bucket);
    });
  }
  return result;
}

// Each run that finishes also stores the step-downs of earlier runs, so the latest one has them all.
std::vector<StepDown> HistoryReader::step_downs() {
  Rows rows =
      database_.query("SELECT details FROM runs WHERE variant = ? AND duration IS NOT NULL ORDER BY id DESC", variant_);
  RunRecord latest;
  if (rows.next() && rows.text(0).find("step_downs") != std::string_view::npos) read_details(rows.text(0), latest);
  return std::move(latest.result.step_downs);
}

std::vector<std::string> HistoryReader::predecessors(RunId run, const CaseKey& key) {
  const std::int64_t suite = suite_id(key.suite);
  Rows rows = database_.query("SELECT names FROM processes WHERE id >= ? AND id < ? AND suite = ? ORDER BY id",
                              first_row_of(run), first_row_of(run + 1), suite);
  while (rows.next()) {
    const std::vector<std::string> names = unpack_texts(rows.text(0));
    // A process is announced with its first case, which a shuffle may put later.
    const auto found = std::find(names.rbegin(), names.rend(), key.name);
    if (found != names.rend() && found + 1 != names.rend()) return {names.begin(), found.base() - 1};
  }
  return {};
}

std::vector<CaseHistory> HistoryReader::cases() {
  std::vector<CaseHistory> cases;
  Rows rows = database_.query(
      "SELECT suites.name, cases.name, absent, outcomes FROM suites JOIN cases ON suite = id"
      " WHERE variant = ? ORDER BY 1, 2",
      variant_);
  while (rows.next()) {
    CaseHistory one{
        {std::string(rows.text(0)), std::string(rows.text(1))}, rows.number(2) != 0, unpack_outcomes(rows.text(3))};
    if (!one.outcomes.empty()) cases.push_back(std::move(one));
  }
  return cases;
}

std::vector<BucketHistory> HistoryReader::buckets() {
  const RunId latest = database_.run("SELECT max(id) FROM runs WHERE variant = ?", variant_);
  std::vector<BucketHistory> buckets;
  Rows rows = database_.query(
      "SELECT buckets.id, diagnosis, place, first_seen, first_run, sightings.last_run, suites.name, cases.name,"
      " absent, outcomes FROM buckets JOIN sightings ON bucket = buckets.id"
      " JOIN suites ON suites.id = sightings.suite AND suites.variant = buckets.variant"
      " JOIN cases ON cases.suite = sightings.suite AND cases.name = sightings.name"
      " WHERE buckets.variant = ? ORDER BY 1, 7, 8",
      variant_);
  const auto text = [&](int column) { return std::string(rows.text(column)); };
  while (rows.next()) {
    if (buckets.empty() || buckets.back().bucket.id != rows.text(0)) {
      buckets.push_back({{text(0), text(1), text(2), Bucket::State::gone, date_of(rows.number(3))}, rows.number(4)});
    }
    BucketHistory& known = buckets.back();
    const CaseHistory one{{text(6), text(7)}, rows.number(8) != 0, unpack_outcomes(rows.text(9))};
    if (rows.number(5) > known.last_run) known.example = one.key;
    known.last_run = std::max(known.last_run, rows.number(5));
    // A skipped case says nothing about whether the bug is still there.
    const bool has_left =
        one.absent || std::ranges::any_of(one.outcomes, [&](const CaseOutcome& outcome) {
          return outcome.run > rows.number(5) && (outcome.is_fault() || outcome.status == Status::passed);
        });
    if (!has_left && known.bucket.state == Bucket::State::gone) {
      known.bucket.state = known.first_run == latest ? Bucket::State::is_new : Bucket::State::known;
      known.cases.clear();
    }
    if (has_left == (known.bucket.state == Bucket::State::gone)) known.cases.push_back(one.key);
  }
  return buckets;
}

void HistoryReader::add_past_outcomes(RunResult& result, RunId run, bool for_every_case) {
  for_every_case &= result.counts().total() <= most_histories;
  std::unordered_map<std::string_view, CaseResult*> wanted;
  for (SuiteResult& suite : result.suites) {
    wanted.clear();
    for (CaseResult& one : suite.cases) {
      if (for_every_case || is_bad(one.status()) || one.flaky) wanted.emplace(one.name, &one);
    }
    if (wanted.empty()) continue;
    Rows rows = database_.query("SELECT name, outcomes FROM cases WHERE suite = ?", suite_id(suite.name));
    while (rows.next()) {
      const auto found = wanted.find(rows.text(0));
      if (found == wanted.end()) continue;
      const std::vector<CaseOutcome> outcomes = unpack_outcomes(rows.text(1));
      std::vector<PastOutcome>& history = found->second->history.edit();
      history.reserve(outcomes.size());
      for (const CaseOutcome& outcome : outcomes) {
        const bool is_flaky = outcome.mixed && outcome.status == Status::passed;
        if (outcome.run < run) history.push_back({outcome.status, is_flaky, outcome.duration});
      }
    }
  }
}

}  // namespace cordon
