// The table of launchers: commands that start an executor on another machine. Each turns its option into nodes.
#pragma once

#include <span>
#include <vector>

#include "model/node.hpp"

namespace cordon {

struct Launcher {
  std::string_view name;  // of its option
  std::string_view type;  // of the option's value, for the help
  std::string_view help;
  // A node with no slots gets those of -j. Throws UsageError.
  std::vector<Node> (*nodes_from)(const std::string& text, const std::string& executor);
};

std::span<const Launcher> launchers();

}  // namespace cordon
