#include "suite/policy.hpp"

namespace cordon {

void PolicyChange::apply_to(Policy& policy) const {
  policy.timeout = timeout.value_or(policy.timeout);
  policy.grace = grace.value_or(policy.grace);
  policy.isolation = isolation.value_or(policy.isolation);
  policy.retries = retries.value_or(policy.retries);
  policy.repeat = repeat.value_or(policy.repeat);
  policy.claims.slots = slots.value_or(policy.claims.slots);
  policy.expects_failure = expects_failure.value_or(policy.expects_failure);
  if (quarantine) policy.quarantine = quarantine;
  policy.claims.locks.insert(policy.claims.locks.end(), locks.begin(), locks.end());
}

}  // namespace cordon
