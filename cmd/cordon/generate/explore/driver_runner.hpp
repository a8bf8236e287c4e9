// Runs the driver under executors, one for each slot.
#pragma once

#include <memory>

#include "generate/explore/batch.hpp"

namespace cordon {
class BlockingClient;
}

namespace cordon::exploring {

// Its calls throw Interrupted, and UsageError if the driver cannot start.
class DriverRunner {
 public:
  // It writes its batches beside the program.
  DriverRunner(const Api& api, const Settings& settings, std::filesystem::path program);
  ~DriverRunner();

  // A slot runs one batch at a time. A batch that is out of time has fewer trials than sequences.
  void start(std::size_t slot, std::span<const Sequence> sequences, BatchRules rules);
  std::vector<Trial> finish(std::size_t slot);
  // Runs the sequences up to the first that has a fault like this one, or that is slow if this is a hang.
  std::vector<Trial> run_until(std::span<const Sequence> sequences, const Trial& fault);
  // Runs it in a new process that does not fork. Its stacks end where the driver begins.
  Attempt run_alone(const Example& example);

 private:
  Attempt await_attempt(std::size_t slot);
  [[nodiscard]] std::filesystem::path batch_file(std::size_t slot) const;

  const Api& api_;
  const Settings& settings_;
  std::filesystem::path program_;
  std::vector<std::unique_ptr<BlockingClient>> executors_;
  std::vector<std::size_t> batches_;  // how many each slot has had
};

}  // namespace cordon::exploring
