// Stacks as lines of printable text.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "protocol/facts.hpp"

namespace cordon {

// Every frame of every thread with all its values, for a report.
std::string whole_stacks(std::span<const Stack> stacks);

// For the console: the user's own frames and the faulting source line, then the other threads in brief.
// Paths are relative to `folder`. `blamed` is the place of the stacks' bucket, whose line is quoted too.
std::string console_stacks(std::span<const Stack> stacks, std::string_view folder, bool verbose,
                           std::string_view blamed = {});

}  // namespace cordon
