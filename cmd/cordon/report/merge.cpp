#include "report/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <unordered_map>

#include "base/usage_error.hpp"

namespace cordon {
namespace {

std::string of_variant(const RunResult& run) {
  return run.variant.empty() ? "" : fmt::format(" of the variant {}", run.variant);
}

// The parts have one variant, and are in the order of their shards. Returns whether they split the cases in the same
// way.
bool check_shards(std::span<const JsonReport> parts) {
  const auto is_shard = [](const JsonReport& part) { return part.run.shard.index != 0; };
  parts = {std::ranges::find_if(parts, is_shard), parts.end()};
  if (parts.empty()) return true;
  const JsonReport& first = parts.front();
  const std::uint32_t count = first.run.shard.count;
  for (std::size_t place = 1; place < parts.size(); ++place) {
    const JsonReport& part = parts[place];
    if (part.run.shard.count != count) {
      throw UsageError(fmt::format("{} is one of {} shards, but {} is one of {}", first.file, count, part.file,
                                   part.run.shard.count));
    }
    if (part.run.shard.index == parts[place - 1].run.shard.index) {
      throw UsageError(fmt::format("shard {}/{}{} is repeated, in {} and {}", part.run.shard.index, count,
                                   of_variant(part.run), parts[place - 1].file, part.file));
    }
  }
  std::uint32_t missing = 1;
  while (missing <= parts.size() && parts[missing - 1].run.shard.index == missing) ++missing;
  if (const std::size_t lacking = count - parts.size(); lacking > 0) {
    throw UsageError(fmt::format("shard {}/{}{} is missing{}", missing, count, of_variant(first.run),
                                 lacking > 1 ? fmt::format(", and {} more", lacking - 1) : ""));
  }
  return std::ranges::all_of(parts,
                             [&](const JsonReport& part) { return part.run.shard.split == first.run.shard.split; });
}

// The parts have one variant. Returns a notice, or nothing if their builds agree.
std::string difference_in_builds(std::span<const JsonReport> parts) {
  std::set<std::string_view> made_by_run;
  for (const JsonReport& part : parts) {
    for (const SuiteBuild& one : part.run.shard_builds) {
      if (one.build.empty()) made_by_run.insert(one.suite);
    }
  }
  std::map<std::string_view, std::pair<std::string_view, std::string_view>> first_seen;
  for (const JsonReport& part : parts) {
    for (const SuiteBuild& one : part.run.shard_builds) {
      const auto& [build, file] = first_seen.try_emplace(one.suite, one.build, part.file).first->second;
      if (build == one.build || made_by_run.contains(one.suite)) continue;
      return fmt::format(
          "{} and {} are from different builds of {}; run the stale shard again, or give --mixed-builds if each shard "
          "builds the same sources for itself",
          file, part.file, one.suite);
    }
  }
  return {};
}

// With their variants, as a merge of several would name them.
std::set<std::string> suite_names_of(const RunResult& run) {
  std::set<std::string> names;
  for (const SuiteResult& suite : run.suites)
    names.insert(run.variant.empty() ? suite.name : fmt::format("{} [{}]", suite.name, run.variant));
  return names;
}

// A case is `filtered` or `not-run` only if its whole suite is, which no single shard can know.
void settle_statuses(SuiteResult& suite) {
  std::ranges::stable_sort(suite.cases, {}, &CaseResult::order);
  const Counts counts = suite.counts();
  if (counts[Status::filtered] == counts.total()) return;
  std::erase_if(suite.cases, [](const CaseResult& one) { return one.status() == Status::filtered; });
  suite.filtered_out = std::max(suite.filtered_out, counts[Status::filtered]);
  if (counts[Status::not_run] == suite.cases.size()) return;
  for (CaseResult& one : suite.cases) {
    if (one.status() != Status::not_run) continue;
    one.attempts[one.deciding].verdict = {Status::blocked, Cause::cancelled, Stage::unknown, "its shard stopped first"};
  }
}

std::vector<SuiteResult> join_suites(std::span<JsonReport> parts) {
  std::vector<SuiteResult> suites;
  std::unordered_map<std::string, std::size_t> places;
  std::map<std::pair<std::size_t, std::string>, const JsonReport*> sources;
  for (JsonReport& part : parts) {
    for (SuiteResult& suite : part.run.suites) {
      if (suite.cases.empty()) continue;
      const std::size_t place = places.try_emplace(suite.name, suites.size()).first->second;
      if (place == suites.size()) suites.push_back({.name = suite.name, .variant = suite.variant});
      SuiteResult& joined = suites[place];
      if (joined.framework.empty()) joined.framework = suite.framework;
      if (joined.why_exit_status_only.empty()) joined.why_exit_status_only = suite.why_exit_status_only;
      joined.filtered_out = std::max(joined.filtered_out, suite.filtered_out);
      for (CaseResult& one : suite.cases) {
        const JsonReport* const source = sources.try_emplace({place, one.name}, &part).first->second;
        // Names that differ only in bytes that are not UTF-8 look the same in JSON.
        const bool may_differ = one.order != 0 && one.name.find("\uFFFD") != std::string::npos;
        if (source != &part && !may_differ) {
          throw UsageError(
              fmt::format("{} of {} is repeated, in {} and {}; shards need the same tests and --timings, and other "
                          "runs a --variant each",
                          one.name, suite.name, source->file, part.file));
        }
        // Each part gets a row of the timeline.
        for (Attempt& attempt : one.attempts) attempt.slot = part.run.shard.index;
        joined.cases.push_back(std::move(one));
      }
    }
  }
  for (SuiteResult& suite : suites) settle_statuses(suite);
  std::ranges::stable_sort(suites, {}, [](const SuiteResult& suite) { return suite.cases.front().order; });
  for (SuiteResult& suite : suites) {
    for (CaseResult& one : suite.cases) one.order = 0;
  }
  return suites;
}

bool may_be_empty(const JsonReport& part) {
  return part.run.shard.index != 0 ? part.run.shard.may_be_empty : part.run.may_be_empty;
}

void add_run_fields(const JsonReport& part, RunResult& merged) {
  const RunResult& run = part.run;
  merged.started = std::min(merged.started, run.started);
  merged.duration = std::max(merged.duration, run.duration);
  merged.may_be_empty &= may_be_empty(part);
  if (run.unchanged) merged.unchanged = merged.unchanged.value_or(0) + *run.unchanged;
  merged.broken |= run.broken || run.signal != 0;
  for (const std::string& notice : run.notices) {
    if (std::ranges::count(merged.notices, notice) == 0) merged.notices.push_back(notice);
  }
  if (run.signal != 0)
    merged.notices.push_back(fmt::format("the run of {} was cancelled by signal {}", part.file, run.signal));
  for (const Bucket& bucket : run.buckets) {
    const auto known = std::ranges::find(merged.buckets, bucket.id, &Bucket::id);
    if (known == merged.buckets.end()) {
      merged.buckets.push_back(bucket);
    } else if (known->state == Bucket::State::gone) {
      *known = bucket;
    }
  }
}

}  // namespace

RunResult merge_runs(std::vector<JsonReport> parts) {
  std::ranges::stable_sort(parts, {},
                           [](const JsonReport& part) { return std::tie(part.run.variant, part.run.shard.index); });
  const bool has_variants = parts.front().run.variant != parts.back().run.variant;
  RunResult merged{.started = parts.front().run.started,
                   .variant = has_variants ? "" : parts.front().run.variant,
                   .may_be_empty = true,
                   .is_merge = true};
  for (const JsonReport& part : parts) add_run_fields(part, merged);
  std::set<std::string> names;
  for (auto first = parts.begin(); first != parts.end();) {
    const std::string& variant = first->run.variant;
    const std::span same(
        first, std::find_if(first, parts.end(), [&](const JsonReport& part) { return part.run.variant != variant; }));
    if (!check_shards(same)) {
      merged.broken = true;
      merged.notices.push_back(
          fmt::format("the shards{} did not split the same cases in the same way, so some may not have run",
                      of_variant(first->run)));
    }
    if (std::string difference = difference_in_builds(same); !difference.empty()) {
      merged.broken = true;
      merged.notices.push_back(std::move(difference));
    }
    bool has_selected = std::ranges::any_of(same, [](const JsonReport& part) { return part.run.unchanged > 0U; });
    for (SuiteResult& suite : join_suites(same)) {
      has_selected |= suite.counts()[Status::filtered] == 0;
      if (has_variants && !variant.empty()) suite.name += fmt::format(" [{}]", suite.variant = variant);
      if (!names.insert(suite.name).second)
        throw UsageError(fmt::format("{} is repeated, in {} and an earlier merge", suite.name, first->file));
      merged.suites.push_back(std::move(suite));
    }
    if (has_variants && !has_selected && !may_be_empty(*first)) {
      merged.broken = true;
      merged.notices.push_back(fmt::format("no case{} was selected", of_variant(first->run)));
    }
    first += std::ssize(same);
  }
  return merged;
}

bool may_be_earlier_merge(const JsonReport& report, std::span<const JsonReport> parts) {
  if (report.run.shard.index != 0) return false;
  const std::set<std::string> held = suite_names_of(report.run);
  std::size_t parts_held = 0;
  bool holds_shard = false;
  for (const JsonReport& part : parts) {
    if (std::ranges::none_of(suite_names_of(part.run), [&](const std::string& name) { return held.contains(name); }))
      continue;
    ++parts_held;
    holds_shard |= part.run.shard.index != 0;
  }
  if (report.run.is_merge) return parts_held > 0 || exit_status(report.run) == 0;
  // Earlier releases did not mark a merge, and a whole run's report may have served as the shards' timings.
  return parts_held > 1 || holds_shard;
}

}  // namespace cordon
