// The file that the kernel opens, besides a program, to run it.
#pragma once

#include <optional>
#include <string>

namespace cordon {

// The path in a script's #! line, or a binary's loader. Empty if there is none. Nothing if that cannot be told, as for
// a binary that needs an emulator.
std::optional<std::string> interpreter_of(const std::string& program);

}  // namespace cordon
