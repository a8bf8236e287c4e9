// Catches the message of a UsageError.
#pragma once

#include <string>

#include "base/usage_error.hpp"

namespace cordon::testing {

// Empty when the call is not refused.
template <typename Call>
std::string refusal_of(Call call) {
  try {
    call();
  } catch (const UsageError& error) {
    return error.what();
  }
  return "";
}

}  // namespace cordon::testing
