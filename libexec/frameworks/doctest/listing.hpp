// Lists a doctest program's cases, and says how to select them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frameworks/doctest/arguments.hpp"

namespace cordon::doctest {

// What a CaseId::selector holds. Ranks count from 1 among the cases that run, as --first and --last do.
// A case without a rank is selected by name.
struct Selector {
  std::uint32_t rank = 0;
  std::uint32_t unsorted_rank = 0;  // under --order-by=none; zero when not known
  std::string place;                // file:line, which tells namesakes apart

  static Selector parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  // The rank that selects the case when it has a process to itself.
  [[nodiscard]] std::uint32_t rank_alone() const { return unsorted_rank != 0 ? unsorted_rank : rank; }
};

struct Entry {
  std::string name;
  std::string suite;
  std::string file;
  std::uint32_t line = 0;
  bool may_be_skipped = false;

  auto operator<=>(const Entry&) const = default;
};

// Returns nothing unless the listing is complete.
std::optional<std::vector<Entry>> parse_listing(std::string_view xml);

Listing list_cases(const Subject& subject, const Arguments& arguments, const TryProgram& try_program);

// The user's arguments, and then the flags that make one process run just these cases.
std::vector<std::string> arguments_to_run(const Subject& subject, const Run& run);

}  // namespace cordon::doctest
