// What the user asks of `cordon explore`.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/options.hpp"

namespace cordon::exploring {

struct Settings {
  std::filesystem::path library;
  std::vector<std::string> wanted;  // globs; empty: all functions
  std::vector<std::string> excluded;
  Duration time{};              // zero: no limit
  std::uint64_t sequences = 0;  // zero: no limit
  std::uint64_t seed = 0;
  bool passes_nulls = false;
  Policy policy;  // its timeout and its limits are for one sequence
  RunOptions run;
  std::function<void(const std::string&)> show_progress;
};

}  // namespace cordon::exploring
