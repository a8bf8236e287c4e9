// The options of `meson test` that decide how a tree is read.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cordon {

struct MesonOptions {
  std::string setup;                         // --setup
  std::vector<std::string> suites;           // --suite
  std::vector<std::string> excluded_suites;  // --no-suite
  std::optional<double> timeout_multiplier;  // -t, which replaces the setup's; zero or less: no timeouts

  bool operator==(const MesonOptions&) const = default;
};

}  // namespace cordon
