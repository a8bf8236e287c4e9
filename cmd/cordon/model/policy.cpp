#include "model/policy.hpp"

#include <algorithm>
#include <cmath>

namespace cordon {

void ProcessPolicy::scale_timeouts(double factor) {
  constexpr double longest = 1e18;
  for (Duration* const limit : {&timeout, &after_match.timeout, &limits.cpu_time}) {
    *limit = Duration(std::llround(std::min(static_cast<double>(limit->count()) * factor, longest)));
  }
}

void PolicyChange::apply_to(Policy& policy) const {
  policy.timeout = timeout.value_or(policy.timeout);
  policy.grace = grace.value_or(policy.grace);
  policy.isolation = isolation.value_or(policy.isolation);
  policy.restarts_after_crash &= isolation != Isolation::program;
  policy.shares_setup = shares_setup.value_or(policy.shares_setup);
  policy.retries = retries.value_or(policy.retries);
  policy.repeat = repeat.value_or(policy.repeat);
  policy.retries_only_timeouts = retries_only_timeouts.value_or(policy.retries_only_timeouts);
  policy.repeats_until_failure = repeats_until_failure.value_or(policy.repeats_until_failure);
  policy.claims.slots = slots.value_or(policy.claims.slots);
  policy.expects_failure = expects_failure.value_or(policy.expects_failure);
  if (quarantine) policy.quarantine = quarantine;
  policy.claims.locks.insert(policy.claims.locks.end(), locks.begin(), locks.end());
  Limits& limits = policy.limits;
  limits = {memory.value_or(limits.memory), cpu_time.value_or(limits.cpu_time), processes.value_or(limits.processes),
            file_size.value_or(limits.file_size)};
  policy.sandbox = sandbox.value_or(policy.sandbox);
  policy.sandbox_network = sandbox_network.value_or(policy.sandbox_network);
  policy.sandbox_writable.insert(policy.sandbox_writable.end(), sandbox_writable.begin(), sandbox_writable.end());
}

}  // namespace cordon
