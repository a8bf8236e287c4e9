// Decides what a judged process leads to: results in the store, retries, repeats, and new processes for its cases.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "results/result_store.hpp"
#include "schedule/scheduler.hpp"
#include "schedule/second_opinions.hpp"
#include "verdict/batch_bisection.hpp"
#include "verdict/judge.hpp"

namespace cordon {

class Reruns {
 public:
  Reruns(std::span<const Entry> entries, const RunOptions& options, ResultStore& store, Scheduler& schedule)
      : store_(store),
        scheduler_(schedule),
        fail_fast_(options.fail_fast),
        second_opinions_(entries, options, store, schedule, [this](const EndedJob& ended) { conclude(ended); }) {}

  [[nodiscard]] SecondOpinions& second_opinions() { return second_opinions_; }
  // `cases` has the store's index for each of the judgement's attempts, if it has one. Returns a notice for the run,
  // if there is one.
  std::optional<std::string> take(const Job& job, Judgement judgement,
                                  std::span<const std::optional<std::uint32_t>> cases, Finality finality);
  // For a run that has stopped: attempts that wait for another process are stored as they are. `finality` is for
  // those from shared processes. A failure that only waits for a second opinion is final.
  void give_up(Finality finality);

 private:
  using Attempts = SecondOpinions::Attempts;

  // What a shared process leaves open. Its sound cases wait for that, so that a resumed run can repeat the process.
  struct Inquiry {
    EndedJob ended;
    Attempts attempts;
    BatchBisection narrowing;
    std::size_t awaited = 1;  // its narrowing, and each case that is being tried alone
  };

  struct Suspect {
    Attempt in_batch;
    std::shared_ptr<Inquiry> inquiry;
  };

  // `excused` are the cases that went wrong, and are tolerated.
  void take_whole(EndedJob ended, Attempts attempts, const Judgement& judgement,
                  const std::set<std::uint32_t>& excused);
  void take_batch(EndedJob ended, Judgement judgement, const std::set<std::uint32_t>& excused);
  void reveal_what_matters(std::size_t entry, const Attempts& attempts);
  void take_confirmation(const EndedJob& ended, Attempt in_batch, Attempt alone);
  void take_probe(const Job& job, Judgement judgement, Finality finality);
  void schedule_probes(const std::shared_ptr<Inquiry>& inquiry, std::vector<BatchBisection::Probe> probes);
  void close_inquiry(Inquiry& inquiry);
  // Enters attempts that shared a process, which runs again whole or not at all.
  void settle(EndedJob ended, Attempts attempts);
  void conclude(const EndedJob& ended);
  std::set<std::uint32_t> restart_after_crash(const EndedJob& ended);

  ResultStore& store_;
  Scheduler& scheduler_;
  bool fail_fast_;
  SecondOpinions second_opinions_;
  std::map<std::pair<std::size_t, std::uint32_t>, Suspect> suspects_;  // from a batch, by entry and case
  std::map<std::uint32_t, std::pair<std::shared_ptr<Inquiry>, std::uint32_t>> probes_;  // by Job::probe
  std::uint32_t probes_made_ = 0;
};

}  // namespace cordon
