#include "results/resume_state.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "sources/entry_finder.hpp"

namespace cordon {
namespace {

class ResumeStateBuilder {
 public:
  explicit ResumeStateBuilder(std::span<const Entry> entries) : entries_(entries) {
    state_.entries.resize(entries.size());
  }

  ResumeState build(RunResult stored, const std::vector<bool>& uses_fixtures) && {
    state_.started = stored.started;
    state_.elapsed = stored.duration;
    for (SuiteResult& suite : stored.suites) take(suite, stored.buckets);
    drop_open_fixtures(uses_fixtures);
    return std::move(state_);
  }

 private:
  void take(SuiteResult& suite, std::span<const Bucket> buckets) {
    RecordedCase* parent = nullptr;
    for (CaseResult& result : suite.cases) {
      for (const Attempt& attempt : result.attempts)
        state_.elapsed = std::max(state_.elapsed, attempt.started + attempt.duration);
      if (result.is_reported && parent != nullptr) {
        parent->reported.push_back(std::move(result));
        continue;
      }
      parent = nullptr;
      const auto entry = finder_.find(suite.name, result.name);
      if (!entry || result.is_reported || result.is_owed() || result.status() == Status::filtered) {
        state_.dropped.emplace_back(suite.name, result.name);
        continue;
      }
      RecordedEntry& recorded = state_.entries[*entry];
      recorded.framework = suite.framework;
      recorded.size = std::max(recorded.size, result.entry_size);
      if (result.ends_entry) recorded.ends_entry = result.ends_entry;
      parent = &recorded.cases.emplace_back(RecordedCase{std::move(result)});
      for (const Attempt& attempt : parent->result.attempts) {
        const Bucket* const stored = find_bucket(buckets, attempt.bucket);
        if (stored != nullptr) parent->buckets.push_back({stored->id, stored->diagnosis, stored->place});
      }
    }
  }

  // A set-up that went wrong stands, and blocks its users again. So does a cleanup that followed all its users.
  [[nodiscard]] bool starts_over(std::size_t entry) const {
    const Fixtures& fixtures = entries_[entry].fixtures;
    const auto has_case = [&](auto holds) {
      return std::ranges::any_of(state_.entries[entry].cases,
                                 [&](const RecordedCase& one) { return holds(one.result.attempt().verdict); });
    };
    if (has_case([](const Verdict& verdict) { return verdict.cause == Cause::fixture; })) return true;
    if (fixtures.sets_up.empty() && fixtures.cleans_up.empty()) return false;
    if (std::ranges::any_of(fixtures.cleans_up, [&](const std::string& name) { return in_use_.contains(name); }))
      return true;
    return !has_case([](const Verdict& verdict) { return is_bad(verdict.status); });
  }

  void drop(std::size_t entry) {
    const std::string& suite = entries_[entry].reported_suite();
    for (const RecordedCase& one : std::exchange(state_.entries[entry], {}).cases) {
      state_.entries[entry].starts_over = !entries_[entry].fixtures.sets_up.empty();
      state_.dropped.emplace_back(suite, one.result.name);
      for (const CaseResult& result : one.reported) state_.dropped.emplace_back(suite, result.name);
    }
  }

  void drop_open_fixtures(const std::vector<bool>& uses_fixtures) {
    std::multimap<std::string, std::size_t> members;
    std::vector<std::size_t> unfinished;
    for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
      const Entry& source = entries_[entry];
      if (source.state != Entry::State::runs || !(source.serves_others || uses_fixtures[entry])) continue;
      for (const std::string& name : source.fixtures.all()) members.emplace(name, entry);
      if (state_.entries[entry].ends_entry) continue;
      unfinished.push_back(entry);
      for (const auto* const names : {&source.fixtures.sets_up, &source.fixtures.needs})
        in_use_.insert(names->begin(), names->end());
    }
    std::set<std::size_t> seen;
    while (!unfinished.empty()) {
      const std::vector<std::string> names = entries_[unfinished.back()].fixtures.all();
      unfinished.pop_back();
      for (const std::string& name : names) {
        while (const auto member = members.extract(name)) {
          if (!seen.insert(member.mapped()).second || !starts_over(member.mapped())) continue;
          drop(member.mapped());
          unfinished.push_back(member.mapped());
        }
      }
    }
  }

  std::span<const Entry> entries_;
  EntryFinder finder_{entries_};
  ResumeState state_;
  std::set<std::string> in_use_;  // fixtures whose set-up or users had work left
};

}  // namespace

bool has_work_left(const RunResult& run) {
  return run.signal != 0 || run.was_cut_short || std::ranges::any_of(run.suites, [](const SuiteResult& suite) {
           return std::ranges::any_of(suite.cases, &CaseResult::is_provisional);
         });
}

ResumeState make_resume_state(RunResult stored, std::span<const Entry> entries,
                              const std::vector<bool>& uses_fixtures) {
  return ResumeStateBuilder(entries).build(std::move(stored), uses_fixtures);
}

}  // namespace cordon
