// Writes pieces of a cordon.toml.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "protocol/messages.hpp"

namespace cordon {

// Each throws UsageError for text that is not UTF-8, which TOML cannot hold.
std::string toml_string(std::string_view text);
std::string toml_array(std::span<const std::string> texts);
// A [[program]] table. Paths are written as they are given.
std::string program_table(std::string_view name, const Program& program, std::span<const std::string> tags,
                          std::optional<Duration> timeout);

}  // namespace cordon
