#include "executors/requests.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;

// Reading the debug information of a huge program, or removing a huge folder.
constexpr auto extra_time_for_executor = 120s;

Limits limits_of(const Policy& policy, const RunOptions& options) {
  Limits limits = policy.limits;
  if (limits.memory != 0 || limits.processes != 0) limits.cgroup = options.cgroup;
  return limits;
}

}  // namespace

List request_to_list(Program program, const Entry& entry, const RunOptions& options) {
  Policy policy = entry.overall_policy();
  // What a listing takes and writes grows with the number of cases.
  policy.limits.cpu_time = {};
  policy.limits.file_size = 0;
  return {std::move(program),
          {.timeout = listing_timeout(entry, options),
           .grace = entry.policy.grace,
           .tracing = policy.tracing,
           .output_limit = options.output_limit,
           .limits = limits_of(policy, options),
           .sandbox = sandbox_of(policy, options),
           .reads_values = policy.shows_values}};
}

Run request_to_run(const GrantedJob& granted, const Entry& entry, const EntryResults& results,
                   const RunOptions& options) {
  const Job& job = granted.job;
  const Policy& policy = *job.policy;
  Run run{entry.program, results.recognised.framework, results.recognised.dialect};
  const std::vector<std::string>& resources = granted.grant.resources.environment;
  run.program.environment.insert(run.program.environment.end(), resources.begin(), resources.end());
  run.cases.reserve(job.cases.size());
  for (const std::uint32_t index : job.cases) run.cases.push_back(results.cases[index].id());
  const bool has_all_cases = job.cases.size() == results.runnable;
  run.whole_program = results.whole_program && has_all_cases;
  const bool only_process = has_all_cases && !entry.discovered && policy.repeat == 1;
  run.fastest = only_process && options.fastest.route != Route::exec ? Launch{Route::exec, "it needs only one process"}
                                                                     : options.fastest;
  run.withheld = job.withheld;
  run.server_case = job.server_case;
  const Route allowed = job.withheld.has(Aid::fork)           ? Route::exec
                        : job.withheld.has(Aid::fork_at_case) ? Route::fork_before_main
                                                              : Route::fork_at_case;
  if (allowed < run.fastest.route) {
    run.fastest = {allowed, job.purpose == Job::Purpose::check ? "it runs for a second opinion"
                                                               : "a faster route changed its results"};
  }
  run.shuffle_seed = options.shuffle_seed;
  if (job.shares_setup) run.sharing = job.following.empty() ? SetupSharing::last : SetupSharing::more_follow;

  const bool counts = job.purpose == Job::Purpose::run || job.purpose == Job::Purpose::confirm;
  run.supervision = {.timeout = job.timeout != Duration::zero() ? job.timeout : policy.timeout,
                     .grace = policy.grace,
                     .timeout_per_case = policy.timeout_per_case || policy.isolation == Isolation::batch,
                     .tracing = policy.tracing,
                     .live = options.live && counts,
                     .output_limit = options.output_limit,
                     .timeout_signal = policy.timeout_signal,
                     .after_match = policy.after_match,
                     .processors = granted.grant.processors,
                     .keep_processes = !entry.fixtures.sets_up.empty(),
                     .keep_files = !options.artifacts.empty() && counts,
                     .limits = limits_of(policy, options),
                     .sandbox = sandbox_of(policy, options),
                     .reads_values = policy.shows_values,
                     .keeps_cores = !options.cores.empty() && job.purpose != Job::Purpose::check};
  run.supervision.records_inputs = options.changes != nullptr;
  for (const OutputPattern& pattern : policy.expectation.patterns) run.supervision.patterns.push_back(pattern.re2);
  return run;
}

Duration reply_timeout_for(const Program& program, const Supervision& supervision) {
  const bool may_match = !supervision.after_match.patterns.empty();
  if (supervision.timeout == 0s || (may_match && supervision.after_match.timeout == 0s)) return {};
  const int processes = program.setup.empty() && program.teardown.empty() ? 1 : 3;
  return processes * (supervision.timeout + supervision.after_match.timeout + supervision.grace) +
         extra_time_for_executor;
}

}  // namespace cordon
