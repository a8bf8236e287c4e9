// Adds the values of their variables to the frames of one process, within a limit for all of them together.
#pragma once

#include <span>
#include <string>

#include "isolation/secrets.hpp"
#include "locator.hpp"

namespace cordon {

// Where in a CallChain a Frame comes from.
struct FrameOrigin {
  std::size_t frame = 0;
  std::size_t inlined = 0;
};

// The variables of each of the innermost frames that are the project's own, and none for the others.
std::vector<std::vector<LocatedVariable>> locate_own_variables(const Locator& locator, std::span<const Frame> frames,
                                                               std::span<const FrameOrigin> origins);

class FrameValues {
 public:
  explicit FrameValues(std::span<const std::string> variables);

  // The thread that matters most must come first.
  void add(std::span<const std::vector<LocatedVariable>> variables, const MemoryView& memory, std::span<Frame> frames);

 private:
  Secrets secrets_;
  std::size_t bytes_ = 0;
};

}  // namespace cordon
