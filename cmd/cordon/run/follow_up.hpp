// Decides what a judged process leads to: results in the ledger, retries, repeats, and a batch's reruns. No I/O.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "run/judge.hpp"
#include "run/ledger.hpp"
#include "run/narrowing.hpp"
#include "run/schedule.hpp"

namespace cordon {

class FollowUp {
 public:
  FollowUp(Ledger& ledger, Schedule& schedule, bool fail_fast)
      : ledger_(ledger), schedule_(schedule), fail_fast_(fail_fast) {}

  // `found` names the cases that a self-listing program added to the job's one.
  void take(const Job& job, Judgement judgement, std::vector<std::string> found);
  // The run has stopped: what still waits for another process is entered as it stands.
  void give_up();

 private:
  using Attempts = std::map<std::uint32_t, Attempt>;  // by case

  // What a batch leaves open. Its sound cases wait for that, so that a resumed run can repeat the batch.
  struct Inquiry {
    Job job;
    Attempts attempts;
    Narrowing narrowing;
    std::size_t awaited = 1;  // its narrowing, and each case that is being tried alone
  };

  struct Suspect {
    Attempt in_batch;
    std::shared_ptr<Inquiry> inquiry;
  };

  void take_self_listed(const Job& job, Judgement judgement, std::vector<std::string> found);
  void take_batch(const Job& job, Judgement judgement);
  void take_confirmation(const Job& job, Attempt in_batch, Attempt alone);
  void take_probe(const Job& job, Judgement judgement);
  void schedule_probes(const std::shared_ptr<Inquiry>& inquiry, std::vector<Narrowing::Probe> probes);
  void close_inquiry(Inquiry& inquiry);
  // Enters attempts that shared a process, which runs again whole or not at all.
  void settle(Job job, Attempts attempts);

  Ledger& ledger_;
  Schedule& schedule_;
  bool fail_fast_;
  std::map<std::pair<std::size_t, std::uint32_t>, Suspect> suspects_;  // from a batch, by entry and case
  std::map<std::uint32_t, std::pair<std::shared_ptr<Inquiry>, std::uint32_t>> probes_;  // by Job::probe
  std::uint32_t probes_made_ = 0;
};

}  // namespace cordon
