// Reads Catch2's listings. Each parser returns nothing for one that is incomplete.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "protocol/messages.hpp"

namespace cordon::catch2 {

using Cases = std::vector<ListedCase>;

// Version 2's standard output for `--list-tests --list-test-names-only --verbosity high`.
std::optional<Cases> parse_text_listing(std::string_view out);
// For Catch2 3 with a reporter that `main` has chosen: its listings at high and at quiet verbosity.
std::optional<Cases> parse_default_listings(std::string_view wrapped, std::string_view names);
// Version 3's report for `--list-tests --reporter xml`.
std::optional<Cases> parse_xml_listing(std::string_view xml);

}  // namespace cordon::catch2
