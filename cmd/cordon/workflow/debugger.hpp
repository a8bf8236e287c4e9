// Builds the shell command that puts a case under a debugger.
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

// What went wrong last time, which decides where the debugger stops.
struct DebugTarget {
  enum class Process : std::uint8_t { own, crashing_child, first_child };

  Cause cause = Cause::none;
  Process process = Process::own;
};

// The debugger starts under Entry::prelude.
std::string debug_command(const Debugger& debugger, const Program& program, CommandLine line, DebugTarget target,
                          const Environment& inherited, const std::vector<std::string>& prelude = {});

// Throws UsageError unless the debugger can open cores.
std::string core_command(const Debugger& debugger, const std::string& program, const std::string& core);

}  // namespace cordon
