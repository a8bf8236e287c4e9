// GoogleTest's list of cases, and the patterns that select each.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frameworks/gtest/settings.hpp"

namespace cordon::gtest {

// Nothing unless it is a whole JSON listing. A case's selector is the name of its suite.
std::optional<std::vector<ListedCase>> parse_listing(std::string_view json, const Settings& settings);

// A filter has no escapes, so this may match other names too; CaseId::match then tells them apart.
std::string pattern_for(std::string_view name);

inline std::string_view suite_of(const CaseId& id) { return id.selector; }

}  // namespace cordon::gtest
