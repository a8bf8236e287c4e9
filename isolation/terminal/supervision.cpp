#include "supervision.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <cstring>

#include "view.hpp"

namespace cordon::terminal {
namespace {

std::string crash_text(pid_t pid, int signal, const std::string& last_screen) {
  const char* const abbreviation = sigabbrev_np(signal);
  const std::string name =
      abbreviation != nullptr ? fmt::format("SIG{}", abbreviation) : fmt::format("signal {}", signal);
  return with_screen(fmt::format("the program on the terminal (process {}) crashed: {}", pid, name), last_screen);
}

}  // namespace

void announce_child(pid_t /*pid*/, const std::string& /*name*/) {}

void report_crash(pid_t pid, int signal, const std::string& last_screen) {
  throw Error(crash_text(pid, signal, last_screen));
}

void note_crash(pid_t pid, int signal, const std::string& last_screen) {
  std::fprintf(stderr, "%s\n", crash_text(pid, signal, last_screen).c_str());
}

}  // namespace cordon::terminal
