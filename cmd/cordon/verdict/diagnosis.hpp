// What kind of fault an attempt met, in plain words. No I/O.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/result.hpp"

namespace cordon {

struct Diagnosis {
  // Which frames tell this fault from others of its kind.
  enum class Shape : std::uint8_t {
    accident,    // the code did not mean to stop
    verdict,     // a check stopped it, and says what it checked
    surrender,   // it stopped itself, and a helper may have done that for its caller
    overflow,    // the stack ran out
    race,        // two accesses, in either order
    hang,        // of any thread
    interrupted  // from outside, wherever it happened to be
  };

  std::string text;  // the same for every sighting: no address, no thread, no value
  Shape shape = Shape::accident;
  bool is_telling = false;     // the text alone can stand for the bug, where there is no stack
  bool checks_a_flag = false;  // the failed assert is in a function whose first parameter is a bool
};

// Nothing for an attempt without a fault, such as one that only failed a framework's check.
std::optional<Diagnosis> diagnose(const Attempt& attempt);

}  // namespace cordon
