// Suites that were never written for isolation: finds cases that fail beside others and pass alone. No I/O.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "run/job.hpp"
#include "run/judge.hpp"
#include "run/ledger.hpp"

namespace cordon {

class Overlaps {
 public:
  Overlaps(std::span<const Entry> entries, Ledger& ledger, std::size_t slots)
      : entries_(entries), ledger_(ledger), running_(slots) {}

  void on_start(std::size_t slot, const Job& job);
  // Once the job's results are in the ledger.
  void on_finish(std::size_t slot, const Job& job);

  // The next of the first few such jobs, to run when nothing else does.
  std::optional<Job> next_diagnosis();
  // Adds a note to each case that now passed, and returns a notice for the run if there was one.
  std::optional<std::string> take_diagnosis(const Judgement& judgement);

 private:
  struct Mark {
    std::size_t entry;
    std::uint32_t index;
  };
  struct Running {
    Mark self;
    std::vector<Mark> beside;
  };
  struct Suspect {
    Job job;
    std::vector<Mark> beside;
  };

  [[nodiscard]] bool may_have_collided(std::size_t entry, std::uint32_t index) const;
  [[nodiscard]] std::string name_of(Mark mark, std::size_t seen_from) const;

  std::span<const Entry> entries_;
  Ledger& ledger_;
  std::vector<std::optional<Running>> running_;
  std::vector<Suspect> suspects_;
  std::size_t diagnosed_ = 0;
};

}  // namespace cordon
