// Runs `cordon exec`.
#pragma once

#include <re2/re2.h>

#include "support/scenes.hpp"

namespace cordon::testing {

inline Finished exec(const Workspace& workspace, const Words& command, const Words& environment = {}) {
  return verb(workspace, Words{"exec", "--"} + command, environment);
}

// What the pattern's group matches, each time.
inline Words all_matches(const std::string& text, const RE2& pattern) {
  Words found;
  re2::StringPiece rest = text;
  for (std::string one; RE2::FindAndConsume(&rest, pattern, &one);) found.push_back(one);
  return found;
}

inline Words cases_in_xml(const std::string& xml) { return all_matches(xml, R"re(<testcase name="([^"]*)")re"); }

}  // namespace cordon::testing
