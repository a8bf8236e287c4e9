// Which job starts next. No I/O.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <vector>

namespace cordon {

// One request to an executor.
struct Job {
  std::size_t entry = 0;
  std::vector<std::uint32_t> cases;  // of the entry, for one process; none: list them

  [[nodiscard]] bool is_listing() const { return cases.empty(); }
};

class Schedule {
 public:
  // Each entry starts with a job that lists it.
  Schedule(std::size_t entries, std::size_t slots);

  void add(Job job);
  void add_first(Job job);
  // Listings come first, so that the size of the run is soon known. Then a slot stays with the entry whose
  // fork server it has, or turns to one that no other slot has.
  std::optional<Job> take(std::size_t slot);
  // Returns whether that was the entry's last job.
  bool finish(const Job& job);

 private:
  struct Queue {
    std::deque<Job> jobs;
    std::size_t running = 0;
  };

  [[nodiscard]] std::optional<std::size_t> choose(std::size_t slot) const;

  std::vector<Queue> queues_;
  std::size_t next_to_list_ = 0;
  std::set<std::size_t> with_jobs_;
  std::vector<std::optional<std::size_t>> last_entry_of_slot_;
};

}  // namespace cordon
