// GoogleTest's list of cases, and the patterns that select each.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frameworks/gtest/settings.hpp"

namespace cordon::gtest {

struct Listed {
  std::vector<ListedCase> cases;  // a case's selector is the name of its suite
  bool is_partial = false;        // the program has more, or does not say
};

// Nothing unless it is a whole JSON listing.
std::optional<Listed> parse_json_listing(std::string_view json);
// Parses the printed listing, for a program that did not write the file. Nothing unless it names a case.
std::optional<Listed> parse_printed_listing(std::string_view out);

// Marks the cases that do not run, and says how to select each of the others.
void prepare_selection(std::vector<ListedCase>& cases, const Settings& settings, bool selects_by_position);

// A filter has no escapes, so this may match other names too; CaseId::match then tells them apart.
std::string pattern_for(std::string_view name);

inline std::string_view suite_of(const CaseId& id) { return id.selector; }

}  // namespace cordon::gtest
