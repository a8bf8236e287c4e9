// Keeps one core for each bucket, out of those that the executors write.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/job.hpp"
#include "results/result_store.hpp"
#include "verdict/judge.hpp"

namespace cordon {

class CoreKeeper {
 public:
  CoreKeeper(std::span<const Entry> entries, const RunOptions& options, const ResultStore& store)
      : entries_(entries), options_(options), store_(store) {}

  // Says where each of a process's cores goes, and gives the attempts their paths. `cases` has the case of each
  // attempt.
  std::vector<MoveFiles> place(const std::vector<std::string>& cores, std::size_t entry,
                               std::span<const std::optional<std::uint32_t>> cases, Judgement& judgement);

 private:
  bool claim(const std::string& bucket, CaseIndex claimant, const std::string& path);

  std::span<const Entry> entries_;
  const RunOptions& options_;
  const ResultStore& store_;
  std::map<std::string, CaseIndex> owners_;  // by bucket
};

}  // namespace cordon
