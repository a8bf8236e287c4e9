#include "report/run_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "base/text.hpp"

namespace cordon {
namespace {

constexpr std::size_t recap_cases = 10;
constexpr std::size_t recap_buckets = 20;

std::string recap_text(const RunResult& run, const Counts& counts, const TextStyle& style) {
  const std::size_t bad = counts[Status::unresolved] + counts[Status::failed] + counts[Status::blocked];
  if (bad < 2) return {};
  std::string text;
  std::size_t shown = 0;
  for (const Status status : {Status::unresolved, Status::failed, Status::blocked}) {
    for (const SuiteResult& suite : run.suites) {
      for (const CaseResult& result : suite.cases) {
        if (result.status() != status || shown == recap_cases) continue;
        ++shown;
        text += fmt::format("  {}   {}\n", case_heading(suite.name, result, style),
                            what_happened(result.attempt().verdict));
      }
    }
  }
  if (shown < bad) text += fmt::format("  and {} more\n", grouped(bad - shown));
  return "Did not pass:\n" + text + '\n';
}

std::string exit_status_only_text(const RunResult& run) {
  std::string text;
  std::size_t count = 0;
  for (const SuiteResult& suite : run.suites) {
    if (suite.why_exit_status_only.empty() || ++count > recap_cases) continue;
    text += fmt::format("  {}: {}\n", printable(suite.name), printable(suite.why_exit_status_only));
  }
  if (count > recap_cases) text += fmt::format("  and {} more\n", grouped(count - recap_cases));
  return text.empty() ? text : "Judged by exit status only, with no proof that their cases ran:\n" + text + '\n';
}

// The largest first, after those that the history has not seen before.
std::string buckets_text(const RunResult& run) {
  std::map<std::string_view, std::set<const CaseResult*>> cases;
  for (const SuiteResult& suite : run.suites) {
    for (const CaseResult& result : suite.cases) {
      for (const Attempt& attempt : result.attempts) {
        if (!attempt.bucket.empty()) cases[attempt.bucket].insert(&result);
      }
    }
  }
  std::vector<const Bucket*> buckets;
  std::size_t faults = 0;
  for (const Bucket& bucket : run.buckets) {
    if (!cases.contains(bucket.id)) continue;
    buckets.push_back(&bucket);
    faults += cases[bucket.id].size();
  }
  if (faults < 2) return {};
  std::ranges::stable_sort(buckets, [&](const Bucket* one, const Bucket* other) {
    return one->state != other->state ? one->state < other->state : cases[one->id].size() > cases[other->id].size();
  });
  std::string text = fmt::format("{} in {}:\n", counted(faults, "fault"), counted(buckets.size(), "bucket"));
  for (const Bucket* bucket : std::span(buckets).first(std::min(buckets.size(), recap_buckets))) {
    const bool has_history = bucket->first_seen != std::chrono::system_clock::time_point();
    text += fmt::format("  {}  {}{:11}  {}\n", printable(bucket->id),
                        has_history ? fmt::format("{:7}", name_of(bucket->state)) : "",
                        counted(cases[bucket->id].size(), "case"), bucket_text(*bucket));
  }
  if (buckets.size() > recap_buckets) text += fmt::format("  and {} more\n", grouped(buckets.size() - recap_buckets));
  return text + '\n';
}

}  // namespace

std::string slowest_text(const RunResult& run, std::size_t count) {
  struct Timed {
    Duration length;
    const SuiteResult* suite;
    const CaseResult* result;
  };
  if (count == 0) return {};
  std::vector<Timed> cases;
  for (const SuiteResult& suite : run.suites) {
    for (const CaseResult& result : suite.cases) {
      if (result.attempt().launch.route == Route::none) continue;
      Timed& timed = cases.emplace_back(Timed{{}, &suite, &result});
      for (const Attempt& attempt : result.attempts) {
        if (attempt.check == Check::none) timed.length = std::max(timed.length, attempt.duration);
      }
    }
  }
  std::ranges::stable_sort(cases, std::greater(), &Timed::length);
  std::string text;
  for (const auto& [length, suite, result] : std::span(cases).first(std::min(count, cases.size())))
    text += fmt::format("  {:>10}  {}  {}\n", readable(length), printable(suite->name), printable(result->name));
  return text.empty() ? text : "Slowest:\n" + text + '\n';
}

std::string no_case_text(const RunResult& run) {
  return fmt::format("No case was selected{}{}.\n", run.why_empty.empty() ? "" : ": ", run.why_empty);
}

std::string total_text(const Counts& counts, const RunResult& run) {
  const std::string ran = counts.total() == 0 ? "0 cases" : counts_text(counts);
  return run.unchanged > 0U ? fmt::format("{}, {} unchanged", ran, grouped(*run.unchanged)) : ran;
}

std::string counts_text(const Counts& counts) {
  std::string text;
  for (const Status status : all_statuses) {
    if (counts[status] == 0) continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", grouped(counts[status]), name_of(status));
  }
  return text;
}

std::string run_summary(const RunResult& run, const TextStyle& style) {
  const Counts counts = run.counts();
  std::size_t flaky = 0;
  std::size_t quarantined = 0;
  bool fails_on_flaky = false;
  Counts shown = counts;
  for (const SuiteResult& suite : run.suites) {
    shown.add(Status::filtered, suite.filtered_out);
    for (const CaseResult& result : suite.cases) {
      flaky += result.flaky ? 1 : 0;
      fails_on_flaky |= result.flaky && result.fails_run();
      quarantined += result.quarantine && is_bad(result.status()) ? 1 : 0;
    }
  }
  std::string text = recap_text(run, counts, style) + buckets_text(run) + exit_status_only_text(run);
  if (flaky > 0) {
    text += fmt::format("{} passed only on a retry{}.\n", counted(flaky, "flaky case"),
                        fails_on_flaky ? ", which --fail-on-flaky does not allow" : "");
  }
  if (quarantined > 0) text += fmt::format("{} went wrong in quarantine.\n", counted(quarantined, "case"));
  if (run.signal != 0) {
    text += fmt::format("The run was cancelled by signal {} ({}).\n", run.signal, strsignal(run.signal));
  } else if (run.unchanged.value_or(0) == 0 && (counts.total() == counts[Status::filtered] || exit_status(run) == 3)) {
    text += no_case_text(run);
  }
  const std::string summary = fmt::format("{} in {}", total_text(shown, run), readable(run.duration));
  if (run.shard.index != 0) text += fmt::format("Shard {} of {}\n", run.shard.index, run.shard.count);
  if (!run.variant.empty()) text += fmt::format("Variant: {}\n", printable(run.variant));
  return text + painted(summary, exit_status(run) == 0 ? green : red, style) + '\n';
}

}  // namespace cordon
