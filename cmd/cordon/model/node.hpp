// A place where executors are started.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

namespace cordon {

inline constexpr std::chrono::seconds usual_node_timeout{20};
// A slot is given up once its executor has failed to start this many times in a row.
inline constexpr int most_failed_starts = 3;

struct Node {
  std::string name;                  // empty for this machine
  std::vector<std::string> command;  // starts one executor, which speaks on the command's input and output
  std::size_t slots = 0;
  bool may_queue = false;                    // the command may wait for its turn, for any time
  std::vector<std::string> unset_variables;  // that the command must not see; its tests still do

  [[nodiscard]] bool is_local() const { return name.empty(); }
};

}  // namespace cordon
