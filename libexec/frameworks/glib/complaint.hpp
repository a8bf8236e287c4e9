// GLib's messages about what went wrong, and which of them report a failed check.
#pragma once

#include <optional>

#include "frameworks/framework.hpp"

namespace cordon::glib {

struct Complaint {
  // g_test_init makes warnings and criticals fatal, so they are checks. g_error is the program's own way to abort.
  enum class Kind : std::uint8_t { assertion, warning, error };
  Kind kind = Kind::error;
  std::string text;
  bool is_announced_as_fatal = false;

  // Whether the process died of this as a failed check. A handler may have excused a warning that was to be fatal.
  [[nodiscard]] bool explains(const ProcessEnded& end) const;
};

// From the text of an entry in GLib's test log.
std::optional<Complaint> logged_complaint(std::string_view text, bool is_fatal);
// From a line of standard error. Structured logging leaves nothing in the test log.
std::optional<Complaint> printed_complaint(std::string_view line);

}  // namespace cordon::glib
