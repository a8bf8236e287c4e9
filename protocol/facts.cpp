#include "protocol/facts.hpp"

#include <fmt/format.h>

#include "protocol/signal_names.hpp"

namespace cordon {

std::string describe(const Fault& fault) {
  if (fault.kind == Fault::Kind::exit) return fmt::format("exited with status {}", fault.exit_status);
  if (fault.kind != Fault::Kind::signal) return {};
  std::string text = signal_name(fault.signal);
  if (fault.has_address) text += fmt::format(" at address {:#x}", fault.address);
  return fault.overflows_stack ? text + " (stack overflow)" : text;
}

}  // namespace cordon
