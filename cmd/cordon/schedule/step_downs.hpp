// Which aids each program must go without.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/entry.hpp"
#include "model/result.hpp"
#include "sources/builds.hpp"

namespace cordon {

class StepDowns {
 public:
  StepDowns(std::span<const Entry> entries, std::vector<StepDown> earlier)
      : entries_(entries), all_(std::move(earlier)), programs_(entries.size()) {}

  // The same for entries that run the same files. It reads those, so the entry's turn must have come.
  const std::string& program_of(std::size_t entry) { return identify(entry).program; }
  Aids withheld_from(std::size_t entry);
  // False when they were withheld already.
  bool withhold(std::size_t entry, Aids aids);
  [[nodiscard]] const std::vector<StepDown>& all() const { return all_; }

 private:
  const StepDown& identify(std::size_t entry);

  std::span<const Entry> entries_;
  std::vector<StepDown> all_;                      // the latest last
  std::vector<std::optional<StepDown>> programs_;  // by entry, and without aids
  Builds builds_;
};

}  // namespace cordon
