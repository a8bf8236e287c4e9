#include "sources/shard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>

#include "base/digest.hpp"
#include "sources/entry_finder.hpp"

namespace cordon {
namespace {

// Starting and judging a case, which its own time leaves out.
constexpr Duration cost_of_a_case = std::chrono::microseconds(500);

}  // namespace

Shard::Shard(std::uint32_t index, std::uint32_t count, std::span<Entry> entries, std::span<const Timing> timings,
             const Filter& filter)
    : index_(index), count_(count) {
  for (const Entry& entry : entries) {
    const std::string& suite = entry.reported_suite();
    units_.push_back({suite, digest_of({suite, entry.name}), entry.overall_policy().keeps_cases_together()});
  }
  join_dependants(entries);
  balance(entries, timings);
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    if (!units_[entry].is_whole || entries[entry].state == Entry::State::filtered) continue;
    add_to_split(units_[entry].key);
    // Every shard counts what the filter takes from a suite.
    Entry& source = entries[entry];
    const bool seems_filtered =
        source.discovered && !source.serves_others && !filter.selects({units_[entry].suite, source.name, source.tags});
    if (!owns(entry) && !seems_filtered) source.state = Entry::State::elsewhere;
  }
}

// A group takes the least key of its members.
void Shard::join_dependants(std::span<const Entry> entries) {
  std::vector<std::size_t> leaders(entries.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](std::size_t entry) {
    while (leaders[entry] != entry) entry = leaders[entry] = leaders[leaders[entry]];
    return entry;
  };
  const auto join = [&](std::size_t one, std::size_t other) {
    units_[one].is_whole = units_[other].is_whole = true;
    one = leader_of(one);
    other = leader_of(other);
    units_[one].key < units_[other].key ? leaders[other] = one : leaders[one] = other;
  };
  std::map<std::string, std::size_t> first_members;
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    for (const std::size_t earlier : entries[entry].after) join(entry, earlier);
    for (const std::string& name : entries[entry].fixtures.all())
      join(entry, first_members.emplace(name, entry).first->second);
  }
  for (std::size_t entry = 0; entry < entries.size(); ++entry) units_[entry].key = units_[leader_of(entry)].key;
}

// The longest first, each to the shard that has least.
void Shard::balance(std::span<const Entry> entries, std::span<const Timing> timings) {
  const EntryFinder finder(entries);
  std::map<std::uint64_t, Duration> lengths;
  for (const Timing& timing : timings) {
    const auto entry = finder.find(timing.suite, timing.name);
    if (!entry || entries[*entry].state == Entry::State::filtered) continue;
    const Unit& unit = units_[*entry];
    const bool is_whole = unit.is_whole || timing.runs_whole;
    lengths[is_whole ? unit.key : digest_of({unit.suite, timing.name})] += timing.length + cost_of_a_case;
  }
  std::vector<std::pair<std::uint64_t, Duration>> longest_first(lengths.begin(), lengths.end());
  std::ranges::stable_sort(longest_first, std::greater(), &std::pair<std::uint64_t, Duration>::second);
  using Load = std::pair<Duration, std::uint32_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (std::uint32_t shard = 1; shard <= count_; ++shard) loads.emplace(Duration::zero(), shard);
  for (const auto& [key, length] : longest_first) {
    const auto [load, shard] = loads.top();
    loads.pop();
    loads.emplace(load + length, shard);
    timed_owners_[key] = shard;
  }
}

std::uint32_t Shard::owner_of(std::uint64_t key) const {
  const auto timed = timed_owners_.find(key);
  return timed != timed_owners_.end() ? timed->second : static_cast<std::uint32_t>(key % count_) + 1;
}

void Shard::add_to_split(std::uint64_t key) { split_ += digest_of({std::to_string(owner_of(key))}, key); }

bool Shard::takes(std::size_t entry, std::string_view name, const Policy& policy) {
  if (next_turn_) return owner_of((*next_turn_)++) == index_;
  const Unit& unit = units_[entry];
  if (unit.is_whole) return owns(entry);
  const std::uint64_t key = policy.keeps_cases_together() ? unit.key : digest_of({unit.suite, name});
  add_to_split(key);
  return owner_of(key) == index_;
}

std::string Shard::split() const { return fmt::format("{:016x}", split_); }

}  // namespace cordon
