// One line of Boost.Test's human-readable log, the only one that it flushes as it goes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cordon::boost_test {

struct LogLine {
  enum class Kind : std::uint8_t {
    text,  // a message, or more of the entry before it
    chatter,
    entering,
    leaving,
    skipped,
    error,
    fatal_error,
    checkpoint,  // where the case was last seen before an exception
    warning,
    info,
    setup_error,
  };
  enum class Unit : std::uint8_t { test_case, suite, module };

  Kind kind = Kind::text;
  Unit unit = Unit::test_case;
  // An "entering" or "leaving" line has the unit's name, and the others its path. An error may name a function.
  std::string_view name;
  std::string_view text;
  std::string place;  // "file:line: ", or empty
  // A name with a newline in it goes on in the next line.
  bool is_unfinished = false;
};

// The result points into `line`, which may end with its newline.
LogLine parse_log_line(std::string_view line);

}  // namespace cordon::boost_test
