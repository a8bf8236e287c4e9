// Builds the shell command that puts a case under a debugger. No I/O.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isolation/environment.hpp"
#include "model/result.hpp"
#include "protocol/messages.hpp"

namespace cordon {

struct Debugger {
  enum class Kind : std::uint8_t { gdb, lldb, rr, none };

  Kind kind = Kind::gdb;
  std::vector<std::string> words{"gdb"};  // its program, and the user's arguments to it
};

// Known by its file's name, as in gdb-multiarch or lldb-16. Throws UsageError.
Debugger debugger_from(std::vector<std::string> words);

// `cause` is what went wrong last time, and decides where it stops. The debugger starts under Entry::prelude.
std::string debug_command(const Debugger& debugger, const Program& program, CommandLine line, Cause cause,
                          const Environment& inherited, const std::vector<std::string>& prelude = {});

}  // namespace cordon
