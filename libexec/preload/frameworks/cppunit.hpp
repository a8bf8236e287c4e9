// What CppUnit's adapter says to its hooks, beyond hook_messages.hpp.
#pragma once

namespace cordon::hooks {

// Set for a listing, each makes the hooks report one made-up result to CppUnit, to show what `main` then returns.
inline constexpr const char* pretend_pass_variable = "CORDON_PRETEND_PASS";
inline constexpr const char* pretend_failure_variable = "CORDON_PRETEND_FAILURE";

}  // namespace cordon::hooks
