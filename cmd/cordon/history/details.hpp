// The JSON columns of the store, for what few rows have or few queries need. No I/O.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "history/store.hpp"
#include "run/result.hpp"

namespace cordon {

// A run without its cases.
struct RunRecord {
  RunId id = 0;
  std::string folder;              // where cordon was started; it may be relative to the store's
  std::vector<std::string> words;  // after `cordon run`
  std::uint32_t shuffle_seed = 0;
  std::size_t slots = 1;
  bool finished = false;
  bool has_results = true;
  Counts counts;
  RunResult result;  // with no suites
};

// Empty when there is nothing to say.
std::string details_of(const Attempt& attempt);
std::string details_of(const CaseResult& result);
std::string details_of(const RunRecord& run);

// Keys that are missing or unknown are passed over. They throw StoreError.
void read_details(std::string_view details, Attempt& attempt);
void read_details(std::string_view details, CaseResult& result);
void read_details(std::string_view details, RunRecord& run);

// The inverse of name_of.
template <typename Enum>
Enum named(std::string_view word, Enum otherwise = {}) {
  constexpr int most_values = 64;
  for (int value = 0; value < most_values && !word.empty(); ++value) {
    if (name_of(static_cast<Enum>(value)) == word) return static_cast<Enum>(value);
  }
  return otherwise;
}

}  // namespace cordon
