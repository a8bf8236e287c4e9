// What a run is made of: programs, each with the rules for running and judging its cases.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/messages.hpp"

namespace cordon {

enum class Isolation : std::uint8_t { per_case, program };

// How to judge a program that has no report of its own.
struct Expectation {
  std::optional<int> skip_status = 77;
  std::optional<int> unresolved_status = 99;
};

struct Policy {
  Duration timeout = std::chrono::minutes(5);  // zero: none
  Duration grace = std::chrono::seconds(2);
  Isolation isolation = Isolation::per_case;
  std::uint32_t retries = 0;
  std::uint32_t repeat = 1;
  Expectation expectation;
};

struct Entry {
  std::string suite;
  std::string name;  // of its case, when it is one case
  Program program;
  Policy policy;
};

}  // namespace cordon
