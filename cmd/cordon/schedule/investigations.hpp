// When a process with several cases goes wrong, finds out which case is to blame, by running some of them again.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "schedule/second_opinions.hpp"
#include "verdict/batch_bisection.hpp"
#include "verdict/judge.hpp"

namespace cordon {

class Investigations {
 public:
  // Takes attempts whose blame is clear.
  using Settle = std::function<void(EndedJob, AttemptsByCase)>;

  Investigations(ResultStore& store, Scheduler& scheduler, Settle settle)
      : store_(store), scheduler_(scheduler), settle_(std::move(settle)) {}

  // For a batch, and for any other process. `excused` are the cases that went wrong and are tolerated.
  void take_batch(EndedJob ended, Judgement judgement, const std::set<std::uint32_t>& excused);
  void take_whole(EndedJob ended, AttemptsByCase attempts, const Judgement& judgement,
                  const std::set<std::uint32_t>& excused);
  // For the jobs that those have scheduled: of Purpose::confirm, and of Purpose::bisect.
  void take_confirmation(const EndedJob& ended, Attempt alone);
  void take_probe(const Job& job, Judgement judgement, Finality finality);
  // For a run that has stopped: the attempts are settled as they are.
  void give_up(Finality finality);

 private:
  // Of one process. Its sound cases wait for the outcome too, so that a resumed run can repeat the whole process.
  struct Investigation {
    EndedJob ended;
    AttemptsByCase attempts;
    BatchBisection bisection;
    std::size_t awaited = 1;  // the bisection, and each case that is being tried alone
  };

  struct Suspect {
    Attempt in_batch;
    std::shared_ptr<Investigation> investigation;
  };

  void schedule_probes(const std::shared_ptr<Investigation>& investigation, std::vector<BatchBisection::Probe> probes);
  void close(Investigation& investigation);

  ResultStore& store_;
  Scheduler& scheduler_;
  Settle settle_;
  std::map<std::pair<std::size_t, std::uint32_t>, Suspect> suspects_;                         // by entry and case
  std::map<std::uint32_t, std::pair<std::shared_ptr<Investigation>, std::uint32_t>> probes_;  // by Job::probe
  std::uint32_t probes_made_ = 0;
};

}  // namespace cordon
