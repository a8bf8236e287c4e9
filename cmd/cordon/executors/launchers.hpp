// The launcher seam: each launcher turns the text of its option into nodes.
#pragma once

#include <span>
#include <vector>

#include "model/node.hpp"

namespace cordon {

inline constexpr std::size_t most_jobs = 4096;

struct Launcher {
  std::string_view name;  // of its option
  std::string_view type;
  std::string_view help;
  // A node with no slots gets those of -j. Throws UsageError.
  std::vector<Node> (*nodes_from)(const std::string& text, const std::string& executor);
};

std::span<const Launcher> launchers();

}  // namespace cordon
