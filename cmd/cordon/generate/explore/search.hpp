// Runs sequences in parallel until the time is up, and keeps the first few of each kind of fault.
#pragma once

#include <set>

#include "generate/explore/driver_runner.hpp"

namespace cordon::exploring {

struct SearchResult {
  std::size_t sequences = 0;
  std::size_t calls = 0;
  Duration time{};
  std::set<std::size_t> reached;             // operations
  std::set<std::size_t> exiting;             // operations that ended their process
  std::vector<std::vector<Example>> faults;  // by fingerprint, in the order of their discovery
};

SearchResult search(const Api& api, const Settings& settings, DriverRunner& runner);

}  // namespace cordon::exploring
