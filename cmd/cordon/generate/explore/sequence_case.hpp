// Writes a sequence as a case of a test. No I/O.
#pragma once

#include <set>

#include "generate/explore/findings.hpp"

namespace cordon::exploring {

// Adds to `callbacks` the functions that the case needs. Throws CannotRebuild.
TestCase case_for(const Api& api, const Finding& finding, Language language, std::set<std::string>& callbacks);

}  // namespace cordon::exploring
