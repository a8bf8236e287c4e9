// Writes the reports that GTEST_OUTPUT asks for. The programs cannot: each process would write only its own cases, over
// those of the last one, and one that crashed would write nothing.
#pragma once

#include <span>
#include <vector>

#include "model/entry.hpp"
#include "model/result.hpp"

namespace cordon {

class GtestOutput {
 public:
  explicit GtestOutput(std::span<const Entry> entries);

  // A report that cannot be written breaks the run.
  void write(RunResult& run) const;

 private:
  std::vector<Entry> entries_;  // empty if none of them asks for a report
};

}  // namespace cordon
