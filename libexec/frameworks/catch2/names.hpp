// How Catch2 compares and rewrites names, and the test spec that finds each case.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "protocol/messages.hpp"

namespace cordon::catch2 {

enum class Version : std::uint8_t { two, three };

// Catch2's XML has \xNN for control bytes and bad UTF-8, and does not escape a backslash.
std::string with_bytes_restored(std::string_view text);
// The same for a name as any listing or report gives it.
std::string reported_name(std::string_view name);

// Gives each case its selector, and marks those that a name does not single out. Takes all of a program's cases.
// With `ignores_spec`, its `main` replaces or widens any test spec that it is given.
void assign_selectors(std::span<ListedCase> cases, Version version, bool ignores_spec = false);

// The parts of a selector. The line tells namesakes apart in a report.
std::string_view spec_of(const CaseId& id);
std::string_view line_of(const CaseId& id);
std::string_view file_name_of(const CaseId& id);

}  // namespace cordon::catch2
