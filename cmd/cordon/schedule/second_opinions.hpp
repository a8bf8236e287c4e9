// Before a failure is reported, finds out whether cordon caused it: by an aid, or by running the case beside another.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "model/options.hpp"
#include "results/result_store.hpp"
#include "schedule/pollution_checks.hpp"
#include "schedule/scheduler.hpp"
#include "schedule/step_downs.hpp"
#include "verdict/aid_trial.hpp"

namespace cordon {

// A job whose process has ended.
struct EndedJob {
  Job job;
  std::vector<std::uint32_t> cases;  // the job's, and those that its program named as it ran
  Interference interference = Interference::none;
  Restarts restarts;  // with this process
  CaseId server_case;
  Duration length{};
  Finality finality = Finality::final;  // of its cases' results
};

using AttemptsByCase = std::map<std::uint32_t, Attempt>;

class SecondOpinions {
 public:
  // Takes a job whose verdicts stand.
  using Conclude = std::function<void(const EndedJob&)>;

  SecondOpinions(std::span<const Entry> entries, const RunOptions& options, ResultStore& store, Scheduler& scheduler,
                 Conclude conclude);

  // For attempts that are not yet in the store. If it returns true, it has set them aside and scheduled their job
  // again.
  bool reruns_after_interference(const EndedJob& ended, AttemptsByCase& attempts);
  // For a job whose last attempts are in the store. It is concluded, now or after its checks, or else it is scheduled
  // again with fewer aids.
  void submit(EndedJob ended);
  // Takes the answer to a job of Purpose::check. Returns a notice for the run, if there is one.
  std::optional<std::string> take_check(const Job& check, AttemptsByCase attempts, Duration length);
  // The next of the first few jobs that went wrong beside others or in a shared process, to run when nothing else does.
  std::optional<Job> next_to_run_alone();
  // The run has stopped: every verdict stands.
  void give_up();

  [[nodiscard]] bool has_open_trial() const { return open_trials_ > 0; }
  [[nodiscard]] StepDowns& step_downs() { return step_downs_; }

 private:
  // A job whose failures wait for their second opinion.
  struct Review {
    EndedJob ended;
    std::vector<std::uint32_t> suspects;
    std::optional<AidTrial> trial;
    bool went_wrong_alone = false;
  };

  // Since the program was last stepped down.
  struct ProgramChecks {
    std::deque<Review> reviews;  // the first is on trial
    std::vector<Cause> tried;
    std::set<std::string> genuine_buckets;  // of faults that showed without aids too
  };

  [[nodiscard]] bool may_repeat(std::size_t entry) const;
  [[nodiscard]] const Attempt& deciding_attempt(const Job& job, std::uint32_t index) const;
  [[nodiscard]] std::string bucket_of(const Job& job, std::uint32_t index) const;
  bool begin_trial(ProgramChecks& program, Review& review);
  void advance(ProgramChecks& program);
  void end_trial(ProgramChecks& program, Review& review);
  void accept_verdicts(const Review& review);
  std::optional<std::string> take_run_alone(AttemptsByCase&& attempts);

  std::span<const Entry> entries_;
  const RunOptions& options_;
  ResultStore& store_;
  Scheduler& scheduler_;
  Conclude conclude_;
  StepDowns step_downs_;
  PollutionChecks pollution_checks_;
  std::vector<bool> has_followers_;  // by entry
  std::map<std::string, ProgramChecks> programs_;
  std::size_t open_trials_ = 0;
  std::vector<Job> to_run_alone_;
  std::size_t ran_alone_ = 0;
  bool is_checking_pollution_ = false;
  bool is_over_ = false;
};

}  // namespace cordon
