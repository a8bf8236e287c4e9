// GoogleTest's own XML and JSON reports, made from cordon's results.
#pragma once

#include <span>
#include <string>

#include "model/result.hpp"

namespace cordon {

struct GtestCase {
  std::string name;  // as GoogleTest knows it: "Suite.Case"
  const CaseResult* result = nullptr;
};

// GoogleTest has no word for a crash or for a case that never ran, so those are failures.
std::string gtest_xml(std::span<const GtestCase> cases, const RunResult& run);
std::string gtest_json(std::span<const GtestCase> cases, const RunResult& run);

}  // namespace cordon
