#include "history/recorder.hpp"

#include <algorithm>
#include <utility>

#include "protocol/overloaded.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;

// A commit for each case would cost a third of what a quick case does. So after the first few, those are gathered.
constexpr std::size_t prompt_flushes = 32;
constexpr Duration quick_case = 5ms;
constexpr Duration flush_interval = 50ms;
constexpr std::size_t most_pending_bytes = std::size_t{4} << 20;
constexpr std::size_t bytes_per_row = 100;
// A run that has not finished may still be going on.
constexpr auto longest_run = 24h;

std::size_t size_of(const CaseResult& result) {
  constexpr std::size_t bytes_per_frame = 200;
  std::size_t size = 0;
  for (const Attempt& attempt : result.attempts) {
    size += bytes_per_row + result.name.size() + result.file.size() + attempt.verdict.message.size() +
            attempt.out.size() + attempt.err.size();
    for (const Stack& stack : attempt.stacks) size += stack.frames.size() * bytes_per_frame;
  }
  return size;
}

}  // namespace

Recorder::Recorder(Database& database, RunRecord run, Retention retention)
    : database_(database), run_(std::move(run)), retention_(retention), running_(run_.slots) {
  if (run_.id != 0) return;
  run_.result.started = std::chrono::system_clock::now();
  for (BucketHistory& known : HistoryReader(database_, run_.result.variant).buckets()) {
    if (known.bucket.state != Bucket::State::gone) run_.buckets_before.push_back(std::move(known.bucket.id));
  }
}

RunId Recorder::begin() {
  database_.transact([&] {
    std::string words;
    for (std::string word : run_.words) {
      secrets_.mask(word);
      pack_text(word, words);
    }
    run_.id = database_.run(
        "INSERT INTO runs (variant, started, bytes, folder, words, details) VALUES (?, ?, 0, ?, ?, ?) RETURNING id",
        run_.result.variant, stored_time(run_.result.started), Blob{run_.folder}, Blob{words}, details_of(run_));
  });
  return run_.id;
}

bool Recorder::discard() {
  if (error_ || rows_ > 0) return false;
  try {
    database_.run("DELETE FROM runs WHERE id = ?", run_.id);
  } catch (const StoreError& error) {
    error_ = error.what();
  }
  return !error_;
}

void Recorder::reopen(std::span<const std::pair<std::string, std::string>> dropped) {
  const std::int64_t first = first_row_of(run_.id);
  const std::int64_t end = first_row_of(run_.id + 1);
  run_.result = {.started = run_.result.started, .variant = run_.result.variant};
  run_.counts = {};
  run_.exit_status_only.clear();
  database_.transact([&] {
    for (const char* const sql : {"SELECT max(id) FROM attempts WHERE id >= ? AND id < ?",
                                  "SELECT max(id) FROM processes WHERE id >= ? AND id < ?"}) {
      rows_ = std::max(rows_, database_.run(sql, first, end) + 1 - first);
    }
    std::set<std::pair<std::int64_t, std::string>> keys;
    for (const auto& [suite, name] : dropped) {
      const std::int64_t id =
          database_.run("SELECT id FROM suites WHERE variant = ? AND name = ?", run_.result.variant, suite);
      keys.emplace(id, name);
      forget_outcome(id, name);
    }
    std::vector<std::int64_t> attempts;
    for (Rows rows = database_.query("SELECT id, suite, name FROM attempts WHERE id >= ? AND id < ?", first, end);
         rows.next();) {
      if (keys.contains({rows.number(1), std::string(rows.text(2))})) attempts.push_back(rows.number(0));
    }
    for (const std::int64_t id : attempts) database_.run("DELETE FROM attempts WHERE id = ?", id);
    database_.run("UPDATE run_suites SET place = NULL, names = NULL WHERE run = ?", run_.id);
    database_.run("UPDATE runs SET duration = NULL, details = ? WHERE id = ?", details_of(run_), run_.id);
  });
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

void Recorder::note_file(const std::string& path, const std::string& build) {
  auto file = std::ranges::find(run_.files, path, &FileBuild::path);
  if (file == run_.files.end()) file = run_.files.insert(file, {path});
  if (file->build == build) return;
  *file = {path, build, true};
  has_new_details_ = true;
}

Recorder::Suites::iterator Recorder::suite_named(std::string_view name) {
  const auto found = suites_.find(name);
  return found != suites_.end() ? found : suites_.emplace(name, Suite{}).first;
}

void Recorder::note_start(const event::CaseStarted& started) {
  if (started.slot >= running_.size()) running_.resize(started.slot + 1);
  Process& process = running_[started.slot];
  if (process.count++ == 0) process.suite = suite_named(started.suite);
  pack_text(started.name, process.names);
}

void Recorder::note_end(std::size_t slot) {
  if (slot >= running_.size()) return;
  Process process = std::exchange(running_[slot], {});
  if (process.count > 1) pending_processes_.push_back(std::move(process));
}

void Recorder::observe(const Event& event, Duration now) {
  if (error_) return;
  std::visit(
      Overloaded{
          [&](const event::CasesFound& found) {
            std::string& framework = suite_named(found.suite)->second.framework;
            if (framework.empty()) framework = found.framework;
          },
          [&](const event::CaseStarted& started) { note_start(started); },
          [&](const event::SlotIdle& idle) { note_end(idle.slot); },
          [&](const event::CaseFinished& finished) {
            for (const Bucket& bucket : finished.buckets.subspan(std::min(buckets_.size(), finished.buckets.size()))) {
              secrets_.mask(buckets_.emplace(bucket.id, bucket).first->second.diagnosis);
            }
            if (finished.is_restored) return;
            pending_cases_.emplace_back(suite_named(finished.suite), finished.result);
            pending_bytes_ += size_of(finished.result);
            has_slow_case_ |= finished.result.attempt().duration > quick_case;
            if (pending_bytes_ > most_pending_bytes) flush(now, false);
          },
          // The cases of one process are stored together or not at all, since they can only run again together.
          [&](const event::Settled&) {
            const bool is_due = flushes_ < prompt_flushes || now - last_flush_ >= flush_interval;
            if (is_due || has_slow_case_ || database_.is_in_transaction()) flush(now);
          },
          [&](const event::Tick&) { flush(now); },
          [&](const event::Suspending&) { flush(now); },
          [](const auto&) {},
      },
      event);
}

void Recorder::flush(Duration now, bool commits) {
  if (pending_cases_.empty() && !database_.is_in_transaction()) return;
  has_slow_case_ = false;
  ++flushes_;
  last_flush_ = now;
  try {
    database_.transact([&] { write_pending(); }, commits);
  } catch (const StoreError& error) {
    error_ = error.what();
    pending_cases_.clear();
  }
}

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
  const std::string& variant = run_.result.variant;
  database_.run("INSERT OR IGNORE INTO suites (variant, name) VALUES (?, ?)", variant, name);
  known.id = database_.run("SELECT id FROM suites WHERE variant = ? AND name = ?", variant, name);
  database_.run(
      "INSERT INTO run_suites (run, suite, framework) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET framework = "
      "max(framework, ?3)",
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
      result.file, result.line, number == 0 ? details_of(result) : "", name_of(verdict.status), name_of(verdict.cause),
      name_of(verdict.stage), attempt.bucket, attempt.slot, attempt.started.count(), attempt.duration.count(),
      name_of(attempt.launch.route), attempt.launch.reason, details_of(attempt), Blob{verdict.message},
      Blob{attempt.out}, Blob{attempt.err}, static_cast<std::int64_t>(attempt.usage.peak_memory),
      attempt.usage.cpu_time.count());
}

// A case that is tried alone gets an attempt, and perhaps a note, after it has been stored. Its rows must stay
// adjacent, so they move to the end.
void Recorder::write_late_attempts(std::int64_t suite, CaseResult result, RowRange stored) {
  secrets_.mask(result);
  database_.run("UPDATE attempts SET case_details = ? WHERE id = ?", details_of(result), stored.first);
  database_.run("UPDATE attempts SET id = id + ?3 - ?1 WHERE id >= ?1 AND id < ?1 + ?2", stored.first, stored.count,
                first_row_of(run_.id) + rows_);
  rows_ += stored.count;
  for (auto number = static_cast<std::size_t>(stored.count); number < result.attempts.size(); ++number)
    write_attempt(suite, result, number);
}

void Recorder::write_case(Suites::iterator suite, CaseResult& result) {
  secrets_.mask(result);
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
        run_.result.variant, attempt.bucket, run_.id, stored_time(run_.result.started), bucket.diagnosis, bucket.place);
    database_.run(
        "INSERT INTO sightings (bucket, suite, name, last_run) VALUES (?1, ?2, ?3, ?4)"
        " ON CONFLICT DO UPDATE SET last_run = max(last_run, ?4)",
        attempt.bucket, suite_id, result.name, run_.id);
  }
  if (outcome.status == Status::filtered) return;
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
  for (const BucketHistory& known : HistoryReader(database_, run_.result.variant).buckets()) {
    const Bucket& stored = known.bucket;
    if (const auto seen = std::ranges::find(buckets, stored.id, &Bucket::id); seen != buckets.end()) {
      seen->state = known.first_run == run_.id ? Bucket::State::is_new : Bucket::State::known;
      seen->first_seen = stored.first_seen;
    } else if (stored.state == Bucket::State::gone && std::ranges::count(run_.buckets_before, stored.id) > 0) {
      buckets.push_back(stored);
    }
  }
}

void Recorder::forget_the_old() {
  const auto now = std::chrono::system_clock::now();
  const RunId last_forgotten = database_.run("SELECT max(id) FROM runs WHERE started < ? AND id < ?",
                                             stored_time(now - retention_.age), run_.id);
  std::vector<RunId> dropped;
  for (Rows rows = database_.query(
           "SELECT id FROM (SELECT id, started, duration, sum(bytes) OVER (ORDER BY id DESC) AS total,"
           " row_number() OVER (PARTITION BY variant ORDER BY id DESC) AS rank FROM runs WHERE bytes IS NOT NULL)"
           " WHERE id < ? AND (id <= ? OR ((rank > ? OR total > ?) AND (duration IS NOT NULL OR started < ?)))",
           run_.id, last_forgotten, retention_.runs, retention_.bytes, stored_time(now - longest_run));
       rows.next();) {
    dropped.push_back(rows.number(0));
  }
  for (const RunId run : dropped) {
    database_.run("DELETE FROM attempts WHERE id >= ? AND id < ?", first_row_of(run), first_row_of(run + 1));
    database_.run("DELETE FROM processes WHERE id >= ? AND id < ?", first_row_of(run), first_row_of(run + 1));
    database_.run("DELETE FROM run_suites WHERE run = ?", run);
    database_.run("UPDATE runs SET bytes = NULL WHERE id = ?", run);
  }
  if (last_forgotten == 0) return;
  database_.run("DELETE FROM runs WHERE id <= ?", last_forgotten);
  database_.run("DELETE FROM cases WHERE last_run <= ?", last_forgotten);
  database_.run("DELETE FROM sightings WHERE last_run <= ?", last_forgotten);
  database_.run(
      "DELETE FROM buckets WHERE (variant, id) NOT IN (SELECT variant, bucket FROM sightings JOIN suites ON suite = "
      "id)");
}

RunId Recorder::finish(RunResult& result) {
  if (error_) throw StoreError(*error_);
  database_.transact([&] {
    write_pending();
    for (const SuiteResult& suite : result.suites) write_suite(suite, &suite - result.suites.data());
    settle_buckets(result.buckets);
    run_.counts = result.counts();
    run_.planned_suites.clear();
    std::vector<SuiteResult> suites = std::exchange(result.suites, {});
    run_.result = result;
    result.suites = std::move(suites);
    for (std::string& notice : run_.result.notices) secrets_.mask(notice);
    for (Bucket& bucket : run_.result.buckets) secrets_.mask(bucket.diagnosis);
    database_.run("UPDATE runs SET started = ?, duration = ?, details = ? WHERE id = ?", stored_time(result.started),
                  result.duration.count(), details_of(run_), run_.id);
    forget_the_old();
  });
  return run_.id;
}

}  // namespace cordon
