// What the user asks of GoogleTest through its flags and variables.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frameworks/framework.hpp"
#include "protocol/glob.hpp"

namespace cordon::gtest {

struct Settings {
  std::optional<std::string> filter;
  bool runs_disabled = false;
  bool only_lists = false;
  bool fails_without_cases = false;
  bool has_own_shard = false;
  bool shuffles_by_variable = false;
  bool has_foreign_arguments = false;
  bool has_own_report = false;
  bool has_own_stream = false;
  std::vector<std::string> other_arguments;  // all but the filter
  std::vector<std::string> environment;      // removes the inherited variables that could falsify a run
  std::string refusal;
};

Settings settings_of(const Program& program, const Environment& environment);

// One pattern of a filter, in which * is any text and ? is any one byte.
Glob glob_of(std::string_view pattern);
// GoogleTest's own rule: POSITIVE:PATTERNS-NEGATIVE:PATTERNS.
bool filter_selects(std::string_view filter, std::string_view name);

}  // namespace cordon::gtest
