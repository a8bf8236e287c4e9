#include "schedule/pollution_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/shell.hpp"
#include "sources/gtest_flags.hpp"
#include "verdict/suspects.hpp"

namespace cordon {
namespace {

constexpr std::size_t most_checks_of_process = 5;
constexpr std::size_t most_checks_of_run = 20;

// Then it is flaky, or has collided with another process, and a pass alone would prove nothing.
bool has_ever_passed(const CaseResult& result) {
  return std::ranges::any_of(result.attempts, [](const Attempt& one) { return one.verdict.status == Status::passed; });
}

}  // namespace

void PollutionChecks::consider(const Job& job, bool may_repeat) {
  if (!options_.bisect_arguments) return;
  // A run of one case would overwrite the report that the program writes itself.
  const bool may_split = may_repeat && job.cases.size() > 1 && !job.policy->judges_whole_process() &&
                         !store_.of(job.entry).is_self_listing() &&
                         !asks_for_own_gtest_report(entries_[job.entry].program);
  const std::size_t most = std::min(planned_ + most_checks_of_process, most_checks_of_run);
  for (const std::uint32_t index : job.cases) {
    const CaseRecord& one = store_.at(job.entry, index);
    if (one.result.attempts.empty()) continue;
    if (one.result.attempt().verdict.cause == Cause::order_dependent)
      store_.add_note(job.entry, index, advice_for(job.entry, index));
    const bool ran_first = index == job.cases.front() && options_.shuffle_seed == 0;
    if (!may_split || ran_first || planned_ == most || one.availability != Availability::runnable) continue;
    if (!may_have_collided(one.result) || has_ever_passed(one.result)) continue;
    Job& check = due_.emplace_back(Job{Job::Purpose::check, job.entry, job.policy, {index}});
    check.withheld = job.withheld;
    check.check = Check::alone;
    ++planned_;
  }
}

std::optional<Job> PollutionChecks::next() {
  while (!due_.empty()) {
    Job check = std::move(due_.front());
    due_.pop_front();
    if (!has_ever_passed(store_.at(check.entry, check.cases.front()).result)) return check;
  }
  return std::nullopt;
}

std::optional<std::string> PollutionChecks::take(const Job& check, Attempt alone) {
  const std::uint32_t index = check.cases.front();
  const bool has_passed = alone.verdict.status == Status::passed;
  store_.add_uncounted(check.entry, index, std::move(alone), Check::alone);
  if (!has_passed) return std::nullopt;
  const std::string finding =
      "passes alone, but went wrong in a process that it shared with other cases. " + advice_for(check.entry, index);
  store_.add_note(check.entry, index, "It " + finding);
  return fmt::format("{}: {} {}", entries_[check.entry].reported_suite(), store_.at(check.entry, index).result.name,
                     finding);
}

std::string PollutionChecks::advice_for(std::size_t entry, std::uint32_t index) const {
  std::vector<std::string> words{"cordon", "bisect", store_.of(entry).cases[index].result.name};
  if (entries_.size() > 1) words.insert(words.end(), {"--suite", entries_[entry].reported_suite()});
  append(words, *options_.bisect_arguments);
  return "To find the case that is to blame: " + shell_line(words);
}

}  // namespace cordon
