// Cuts messages and output, so that the page stays small enough to open.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "model/result.hpp"

namespace cordon {

inline constexpr std::size_t page_text_budget = std::size_t{16} << 20U;

// The length to which texts are cut. Bad attempts have a budget of their own, which passing cases cannot use up.
std::size_t text_limit(const RunResult& run, bool of_bad_attempts);

struct CutText {
  std::string text;                // printable
  std::size_t bytes_left_out = 0;  // including those that were dropped when the text was captured
};

CutText head_and_tail(std::string_view bytes, std::size_t limit);

}  // namespace cordon
