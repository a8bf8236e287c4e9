// Makes a faulty sequence shorter and its values simpler, for as long as the same fault comes back.
#pragma once

#include <chrono>

#include "generate/explore/search.hpp"

namespace cordon::exploring {

// Without the steps that did not run.
Example without_idle_steps(Example example);

class Shrinker {
 public:
  Shrinker(const Api& api, DriverRunner& runner, std::chrono::steady_clock::time_point deadline)
      : api_(api), runner_(runner), deadline_(deadline) {}

  void remove_steps(Example& example);
  // Uses an earlier handle in place of a later one, so that the later one need not be made.
  void reuse_handles(Example& example);
  void simplify_values(Example& example);
  // Whether a hang is only work that grows with one of the numbers: the time is long before it is too long.
  bool is_only_slow(const Example& hang);

 private:
  // Takes the first candidate that has the same fault, and returns its place.
  std::optional<std::size_t> adopt_first(Example& example, std::span<const Sequence> candidates);
  // Each datum of a sequence, with its shape.
  std::vector<std::pair<const Shape*, Datum*>> data_of(Sequence& sequence) const;

  const Api& api_;
  DriverRunner& runner_;
  std::chrono::steady_clock::time_point deadline_;
};

}  // namespace cordon::exploring
