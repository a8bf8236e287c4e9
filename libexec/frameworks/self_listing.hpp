// For programs that name their cases only as they run them, in printed text.
#pragma once

#include "frameworks/framework.hpp"

namespace cordon {

// Stands for the program itself.
inline constexpr std::uint32_t file_case = 0;

// The most cases that one such program may report.
inline constexpr std::uint32_t most_found_cases = 1'000'000;

// As Automake's harness has it.
inline constexpr int skip_exit_status = 77;

class SelfListingFramework : public Framework {
 public:
  [[nodiscard]] Listing list(const Subject& /*subject*/, const TryProgram& /*try_program*/) const override {
    return {Recognised::Result::self_listing};
  }
  [[nodiscard]] bool wants_preload(const Run& /*run*/) const override { return false; }
};

}  // namespace cordon
