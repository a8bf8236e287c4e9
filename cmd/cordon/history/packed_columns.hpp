// The history's binary columns, which hold lists of texts and of outcomes. No I/O.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "history/store.hpp"
#include "model/result.hpp"

namespace cordon {

// Each text follows its length, which takes four bytes, the lowest first.
void pack_text(std::string_view text, std::string& packed);
std::vector<std::string> unpack_texts(std::string_view packed);

// How a case ended in one run.
struct CaseOutcome {
  RunId run = 0;
  Status status = Status::passed;
  bool mixed = false;  // one attempt passed and another went wrong
  Duration duration{};

  // Whether the case was run, or skipped.
  [[nodiscard]] bool is_verdict() const { return status != Status::blocked && status != Status::not_run; }
  [[nodiscard]] bool is_fault() const { return status == Status::failed || status == Status::unresolved; }
  // The status's initial, as a capital when mixed.
  [[nodiscard]] char letter() const;
};

CaseOutcome outcome_of(const CaseResult& result, RunId run);

// The run in four bytes, the letter, and the seconds as a 32-bit float; the lowest byte first.
inline constexpr std::size_t packed_outcome_size = 9;
std::string pack_outcome(const CaseOutcome& outcome);
std::vector<CaseOutcome> unpack_outcomes(std::string_view packed);

}  // namespace cordon
