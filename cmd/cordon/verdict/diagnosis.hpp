// What kind of fault an attempt met, in plain words. No I/O.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/result.hpp"
#include "protocol/messages.hpp"

namespace cordon {

struct Diagnosis {
  // Decides which frames distinguish this fault from others of its kind.
  enum class Shape : std::uint8_t {
    accident,      // the code did not mean to stop
    failed_check,  // an assert or an exception stopped it, and says why
    gave_up,       // it aborted or exited on purpose, perhaps in a helper that acts for its caller
    overflow,      // the stack ran out
    race,          // two accesses, in either order
    hang,          // any thread may be the cause
    interrupted    // stopped from outside, wherever it happened to be
  };

  std::string text;  // part of the bucket's id, so never reword it; it holds no address, thread or value
  Shape shape = Shape::accident;
  bool is_specific = false;    // without a stack, the text alone identifies the bug
  bool checks_a_flag = false;  // the failed assert is in a function whose first parameter is a bool
};

// The fault that a failure's text describes, if any.
Fault fault_in(const Failure& failure);

// Nothing for an attempt without a fault, such as one that only failed a framework's check.
// It needs Verdict::fault, so it is only for attempts that this process has judged, not for stored ones.
std::optional<Diagnosis> diagnose(const Attempt& attempt);

}  // namespace cordon
