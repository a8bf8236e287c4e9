// Reads a [[terminal]] test of cordon.toml.
#pragma once

#include "protocol/messages.hpp"
#include "sources/config/section.hpp"

namespace cordon {

// Makes `program` the driver that takes `command`, with the program's wrapper and arguments, through the steps.
void drive_on_terminal(Section& section, const std::filesystem::path& root, std::vector<std::string> command,
                       Program& program);

}  // namespace cordon
