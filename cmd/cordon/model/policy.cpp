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
  for (const auto setter : setters_) setter(values_, policy);
  // A user who asks for one process gets only one.
  if (values_.isolation == Isolation::program) policy.restarts_after_crash = false;
}

}  // namespace cordon
