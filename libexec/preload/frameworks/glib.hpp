// The form of GLib's test log, to which the preload adds the stages of fixtures.
#pragma once

#include <array>
#include <cstdint>

namespace cordon::glib {

// A descriptor follows it.
inline constexpr const char* log_flag = "--GTestLogFD=";

// GTestLogType, and then cordon's own.
enum class LogType : std::uint8_t {
  error = 1,
  list_case = 3,
  skip_case = 4,
  start_case = 5,
  stop_case = 6,
  message = 9,
  start_suite = 10,
  stop_suite = 11,
  enter_setup = 200,
  enter_test,
  enter_teardown,
};

// Big-endian: the size of the record, its type, the numbers of texts and of doubles that follow, and zero.
using LogHeader = std::array<std::uint32_t, 5>;

}  // namespace cordon::glib
