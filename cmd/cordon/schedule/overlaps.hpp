// Which jobs ran at the same time. No I/O.
#pragma once

#include <optional>
#include <vector>

#include "model/job.hpp"

namespace cordon {

class Overlaps {
 public:
  static constexpr std::size_t most_kept = 16;

  explicit Overlaps(std::size_t slots) : running_(slots) {}

  void on_start(std::size_t slot, const Job& job);
  // The first case of each job that ran beside the slot's.
  std::vector<CaseIndex> on_finish(std::size_t slot);

 private:
  struct Running {
    CaseIndex self;
    std::vector<CaseIndex> beside;
  };

  std::vector<std::optional<Running>> running_;
};

}  // namespace cordon
