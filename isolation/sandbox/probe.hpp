// What this machine lets a sandbox do, and what to do about the rest.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cordon {

struct Obstacle {
  std::string what;
  std::string fix;
};

// Builds a whole sandbox in a child process. Nothing when that works.
std::optional<Obstacle> obstacle_to_namespaces();

// What a sandbox without namespaces does here, and what it leaves out.
std::string describe_filters();

}  // namespace cordon
