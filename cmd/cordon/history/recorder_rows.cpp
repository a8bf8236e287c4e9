// The part of Recorder that writes the rows of cases, suites and buckets. All of it needs a transaction.
#include <algorithm>
#include <utility>

#include "history/masking.hpp"
#include "history/recorder.hpp"

namespace cordon {

void Recorder::write_pending() {
  if (std::exchange(has_new_details_, false))
    database_.run("UPDATE runs SET details = ? WHERE id = ?", details_of(run_), run_.id);
  for (const Process& process : std::exchange(pending_processes_, {})) {
    database_.run("INSERT INTO processes (id, suite, names) VALUES (?, ?, ?)", first_row_of(run_.id) + rows_++,
                  id_of(process.suite), Blob{process.names});
  }
  for (auto& [suite, result] : pending_cases_) write_case(suite, result);
  pending_cases_.clear();
  database_.run("UPDATE runs SET bytes = bytes + ? WHERE id = ?",
                static_cast<std::int64_t>(std::exchange(pending_bytes_, 0)), run_.id);
}

std::int64_t Recorder::id_of(Suites::iterator suite) {
  auto& [name, known] = *suite;
  if (known.id != 0) return known.id;
  database_.run("INSERT OR IGNORE INTO suites (variant, name) VALUES (?, ?)", run_.result.variant, name);
  known.id = reader().suite_id(name);
  database_.run(
      "INSERT INTO run_suites (run, suite, framework) VALUES (?1, ?2, ?3)"
      " ON CONFLICT DO UPDATE SET framework = max(framework, ?3)",
      run_.id, known.id, known.framework);
  return known.id;
}

void Recorder::write_attempt(std::int64_t suite, const CaseResult& result, std::size_t number) {
  const Attempt& attempt = result.attempts[number];
  const Verdict& verdict = attempt.verdict;
  database_.run(
      "INSERT INTO attempts (id, suite, name, number, decides, file, line, case_details, status, cause, stage,"
      " bucket, slot, started, duration, launch, launch_reason, details, message, stdout, stderr,"
      " peak_memory, cpu_time) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      first_row_of(run_.id) + rows_++, suite, result.name, static_cast<std::int64_t>(number), number == result.deciding,
      result.file.str(), result.line, number == 0 ? details_of(result) : "", name_of(verdict.status),
      name_of(verdict.cause), name_of(verdict.stage), attempt.bucket.str(), attempt.slot, attempt.started.count(),
      attempt.duration.count(), name_of(attempt.launch.route), attempt.launch.reason.str(), details_of(attempt),
      Blob{verdict.message}, Blob{attempt.out.read()}, Blob{attempt.err.read()},
      static_cast<std::int64_t>(attempt.usage.peak_memory), attempt.usage.cpu_time.count());
}

// A case that is tried alone gets an attempt, and perhaps a note, after it has been stored. Its rows must stay
// adjacent, so they move to the end.
void Recorder::write_late_attempts(std::int64_t suite, CaseResult result, RowRange stored) {
  mask_secrets(secrets_, result);
  database_.run("UPDATE attempts SET case_details = ? WHERE id = ?", details_of(result), stored.first);
  database_.run("UPDATE attempts SET id = id + ?3 - ?1 WHERE id >= ?1 AND id < ?1 + ?2", stored.first, stored.count,
                first_row_of(run_.id) + rows_);
  rows_ += stored.count;
  for (auto number = static_cast<std::size_t>(stored.count); number < result.attempts.size(); ++number)
    write_attempt(suite, result, number);
}

void Recorder::write_case(Suites::iterator suite, CaseResult& result) {
  mask_secrets(secrets_, result);
  const std::int64_t suite_id = id_of(suite);
  const CaseOutcome outcome = outcome_of(result, run_.id);
  if (outcome.is_fault())
    rows_of_faults_[{suite->first, result.name}] = {first_row_of(run_.id) + rows_, std::ssize(result.attempts)};
  std::uint64_t peak_memory = 0;
  for (std::size_t number = 0; number < result.attempts.size(); ++number) {
    const Attempt& attempt = result.attempts[number];
    write_attempt(suite_id, result, number);
    peak_memory = std::max(peak_memory, attempt.usage.peak_memory);
    if (attempt.bucket.empty()) continue;
    const Bucket& bucket = buckets_.at(attempt.bucket);
    database_.run(
        "INSERT INTO buckets (variant, id, first_run, first_seen, diagnosis, place)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET diagnosis = ?5, place = ?6",
        run_.result.variant, bucket.id, run_.id, stored_time(run_.result.started), bucket.diagnosis, bucket.place);
    database_.run(
        "INSERT INTO sightings (bucket, suite, name, last_run) VALUES (?1, ?2, ?3, ?4)"
        " ON CONFLICT DO UPDATE SET last_run = max(last_run, ?4)",
        bucket.id, suite_id, result.name, run_.id);
  }
  if (outcome.status == Status::filtered) return;
  input_records_.write(suite_id, result, outcome);
  database_.run(
      "INSERT INTO cases (suite, name, last_run, absent, outcomes, peak_memory) VALUES (?1, ?2, ?3, 0, ?4, ?6)"
      " ON CONFLICT DO UPDATE SET last_run = max(last_run, ?3), absent = 0,"
      " outcomes = substr(CAST(?4 || outcomes AS BLOB), 1, ?5), peak_memory = coalesce(nullif(?6, 0), peak_memory)",
      suite_id, result.name, run_.id, Blob{pack_outcome(outcome)},
      retention_.outcomes * static_cast<std::int64_t>(packed_outcome_size), static_cast<std::int64_t>(peak_memory));
}

void Recorder::write_suite(const SuiteResult& result, std::int64_t place) {
  const std::int64_t id = id_of(suite_named(result.name));
  std::string names;
  bool is_whole = result.filtered_out == 0 && !result.is_partial;
  for (const CaseResult& one : result.cases) {
    pack_text(one.name, names);
    const Verdict& verdict = one.attempt().verdict;
    is_whole &= outcome_of(one, run_.id).is_verdict() && verdict.status != Status::filtered &&
                verdict.cause != Cause::listing && verdict.cause != Cause::spawn && verdict.cause != Cause::cancelled;
    const auto rows = one.attempts.back().check == Check::alone ? rows_of_faults_.find({result.name, one.name})
                                                                : rows_of_faults_.end();
    if (rows != rows_of_faults_.end()) write_late_attempts(id, one, rows->second);
  }
  database_.run(
      "UPDATE run_suites SET framework = ?, place = ?, filtered_out = ?, names = ? WHERE run = ? AND suite = ?",
      result.framework, place, static_cast<std::int64_t>(result.filtered_out), Blob{names}, run_.id, id);
  if (!result.why_exit_status_only.empty()) run_.exit_status_only.push_back({result.name, result.why_exit_status_only});
  if (is_whole)
    database_.run("UPDATE cases SET absent = 1 WHERE suite = ? AND last_run < ? AND NOT absent", id, run_.id);
}

void Recorder::settle_buckets(std::vector<Bucket>& buckets) {
  for (const BucketHistory& known : reader().buckets()) {
    const Bucket& stored = known.bucket;
    if (const auto seen = std::ranges::find(buckets, stored.id, &Bucket::id); seen != buckets.end()) {
      seen->state = known.first_run == run_.id ? Bucket::State::is_new : Bucket::State::known;
      seen->first_seen = stored.first_seen;
    } else if (stored.state == Bucket::State::gone && std::ranges::count(run_.buckets_before, stored.id) > 0) {
      buckets.push_back(stored);
    }
  }
}

void Recorder::forget_outcome(std::int64_t suite, const std::string& name) {
  std::string kept;
  for (Rows rows = database_.query("SELECT outcomes FROM cases WHERE suite = ? AND name = ?", suite, name);
       rows.next();) {
    for (const CaseOutcome& outcome : unpack_outcomes(rows.text(0)))
      kept += outcome.run == run_.id ? "" : pack_outcome(outcome);
  }
  database_.run("UPDATE cases SET outcomes = ? WHERE suite = ? AND name = ?", Blob{kept}, suite, name);
  database_.run("DELETE FROM cases WHERE suite = ? AND name = ? AND length(outcomes) = 0", suite, name);
}

}  // namespace cordon
