#include "model/options.hpp"

namespace cordon {

Sandbox sandbox_of(const Policy& policy, const RunOptions& options) {
  if (policy.sandbox == SandboxMode::off) return {};
  return {options.sandbox, policy.sandbox_network, policy.sandbox_writable};
}

Duration listing_timeout(const Entry& entry, const RunOptions& options) {
  // Listing starts the program and then visits every case.
  constexpr std::chrono::seconds extra_time_to_list{5};
  Policy policy = entry.overall_policy();
  policy.scale_timeouts(options.timeout_scale);
  return policy.timeout == Duration::zero() ? policy.timeout : policy.timeout + extra_time_to_list;
}

}  // namespace cordon
