#include "history/recorder.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "protocol/overloaded.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;

// A commit for each case would cost a third of what a quick case does. So after the first few commits, quick cases
// are committed together.
constexpr std::size_t prompt_flushes = 32;
constexpr Duration quick_case = 5ms;
constexpr Duration flush_interval = 50ms;
constexpr std::size_t most_pending_bytes = std::size_t{4} << 20;
constexpr std::size_t bytes_per_row = 100;

std::size_t size_of(const CaseResult& result) {
  constexpr std::size_t bytes_per_frame = 200;
  std::size_t size = 0;
  for (const Attempt& attempt : result.attempts) {
    size += bytes_per_row + result.name.size() + result.file.str().size() + attempt.verdict.message.size() +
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
  for (BucketHistory& known : reader().buckets()) {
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
  run_.result = {
      .started = run_.result.started, .variant = run_.result.variant, .shard_builds = run_.result.shard_builds};
  run_.counts = {};
  run_.exit_status_only.clear();
  run_.bucket_openers.clear();
  database_.transact([&] {
    for (const char* const sql : {"SELECT max(id) FROM attempts WHERE id >= ? AND id < ?",
                                  "SELECT max(id) FROM processes WHERE id >= ? AND id < ?"}) {
      rows_ = std::max(rows_, database_.run(sql, first, end) + 1 - first);
    }
    std::set<std::pair<std::int64_t, std::string>> keys;
    for (const auto& [suite, name] : dropped) {
      const std::int64_t id = reader().suite_id(suite);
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
              run_.bucket_openers.push_back({bucket.id, std::string(finished.suite), finished.result.name});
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
    delete_old_runs(database_, retention_, run_.id);
    input_records_.delete_unused_lists();
  });
  return run_.id;
}

}  // namespace cordon
