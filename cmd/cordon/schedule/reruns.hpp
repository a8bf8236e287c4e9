// Decides what follows from a judged process: results in the store, retries, repeats, or new processes for its cases.
#pragma once

#include "schedule/investigations.hpp"
#include "schedule/second_opinions.hpp"

namespace cordon {

class Reruns {
 public:
  Reruns(std::span<const Entry> entries, const RunOptions& options, ResultStore& store, Scheduler& scheduler)
      : store_(store),
        scheduler_(scheduler),
        fail_fast_(options.fail_fast),
        investigations_(store, scheduler, std::bind_front(&Reruns::settle, this)),
        second_opinions_(entries, options, store, scheduler, [this](const EndedJob& ended) { conclude(ended); }) {}

  [[nodiscard]] SecondOpinions& second_opinions() { return second_opinions_; }
  // `cases` has the store's index for each of the judgement's attempts, if it has one. Returns a notice for the run,
  // if there is one.
  std::optional<std::string> take(const Job& job, Judgement judgement,
                                  std::span<const std::optional<std::uint32_t>> cases, Finality finality);
  // For a run that has stopped: attempts that wait for another process are stored as they are. `finality` is for
  // those under investigation. A failure that only waits for a second opinion is final.
  void give_up(Finality finality);

 private:
  void reveal_what_matters(std::size_t entry, const AttemptsByCase& attempts);
  // Stores attempts that shared a process. For a retry or a repeat, all of them run again.
  void settle(EndedJob ended, AttemptsByCase attempts);
  void conclude(const EndedJob& ended);
  std::set<std::uint32_t> restart_after_crash(const EndedJob& ended);

  ResultStore& store_;
  Scheduler& scheduler_;
  bool fail_fast_;
  Investigations investigations_;
  SecondOpinions second_opinions_;
};

}  // namespace cordon
