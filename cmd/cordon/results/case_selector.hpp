// Names the cases of a listing, applies the filter to them, and gives each its policy. No I/O.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "model/options.hpp"
#include "results/entry_results.hpp"

namespace cordon {

// It owns the policies that its cases point to.
class CaseSelector {
 public:
  CaseSelector(std::span<const Entry> entries, const RunOptions& options)
      : entries_(entries), options_(options), policies_(entries.size()) {}

  // With nothing listed, the entry is one case.
  Selection select(std::size_t entry, const Recognised& recognised, std::vector<ListedCase> listed);
  // A case that no listing has named, whatever the filter says of it.
  CaseRecord make_case(std::size_t entry, std::string name);
  [[nodiscard]] bool selects(std::size_t entry, const CaseResult& result) const;

 private:
  [[nodiscard]] bool selects_victim(std::size_t entry, std::span<const CaseRecord> cases) const;
  void assign_policy(std::size_t entry, CaseRecord& one);

  std::span<const Entry> entries_;
  const RunOptions& options_;
  std::vector<std::map<std::vector<bool>, Policy>> policies_;  // by entry, and by which overrides apply
};

}  // namespace cordon
