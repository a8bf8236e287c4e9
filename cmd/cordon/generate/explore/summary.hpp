// The text with which an exploration ends. No I/O.
#pragma once

#include "generate/explore/findings.hpp"

namespace cordon::exploring {

// `obstacles` are those of functions that the interface lacks.
std::string summary_text(const Api& api, Obstacles obstacles, const Settings& settings, const SearchResult& searched,
                         const Findings& findings);

}  // namespace cordon::exploring
