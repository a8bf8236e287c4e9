// Which of N runs a case belongs to. Each run works that out alone. No I/O.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/entry.hpp"

namespace cordon {

struct Timing {
  std::string suite;
  std::string name;
  Duration length{};
  bool runs_whole = false;  // its program cannot be split
};

class Shard {
 public:
  // `index` counts from 1. Cases with timings are shared out by length, and the rest by their names. Entries that
  // cannot be split and belong to another shard become `elsewhere`.
  Shard(std::uint32_t index, std::uint32_t count, std::span<Entry> entries, std::span<const Timing> timings,
        const Filter& filter = {});
  // For a run of one program, whose cases the shards take in turn, as they are listed.
  Shard(std::uint32_t index, std::uint32_t count) : index_(index), count_(count), units_(1), next_turn_(0) {}

  [[nodiscard]] std::uint32_t index() const { return index_; }
  [[nodiscard]] std::uint32_t count() const { return count_; }
  // Whether this shard reports what concerns the entry as a whole.
  [[nodiscard]] bool owns(std::size_t entry) const { return owner_of(units_[entry].key) == index_; }
  // To be asked once for each selected case.
  bool takes(std::size_t entry, std::string_view name, const Policy& policy);
  // A fingerprint of which shard owns each case so far.
  [[nodiscard]] std::string split() const;

 private:
  struct Unit {
    std::string suite;
    std::uint64_t key = 0;  // shared by the entries that fixtures and dependencies join
    bool is_whole = false;
  };

  void join_dependants(std::span<const Entry> entries);
  void balance(std::span<const Entry> entries, std::span<const Timing> timings);
  [[nodiscard]] std::uint32_t owner_of(std::uint64_t key) const;
  void add_to_split(std::uint64_t key);

  std::uint32_t index_;
  std::uint32_t count_;
  std::vector<Unit> units_;  // by entry
  std::unordered_map<std::uint64_t, std::uint32_t> timed_owners_;
  std::uint64_t split_ = 0;
  std::optional<std::uint64_t> next_turn_;  // if the shards take turns
};

}  // namespace cordon
