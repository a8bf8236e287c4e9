// The names of signals. glibc has a function for this only from 2.32.
#pragma once

#include <array>
#include <string>

namespace cordon {

inline constexpr int last_named_signal = 31;

// Such as "SIGSEGV", or "signal 40". The names enter bucket ids. x86-64 and AArch64 use the same numbers.
inline std::string signal_name(int signal) {
  static constexpr std::array names{"HUP",  "INT",    "QUIT", "ILL",   "TRAP", "ABRT", "BUS",  "FPE",
                                    "KILL", "USR1",   "SEGV", "USR2",  "PIPE", "ALRM", "TERM", "STKFLT",
                                    "CHLD", "CONT",   "STOP", "TSTP",  "TTIN", "TTOU", "URG",  "XCPU",
                                    "XFSZ", "VTALRM", "PROF", "WINCH", "POLL", "PWR",  "SYS"};
  const auto index = static_cast<std::size_t>(signal - 1);
  return index < names.size() ? std::string("SIG") + names.at(index) : "signal " + std::to_string(signal);
}

}  // namespace cordon
