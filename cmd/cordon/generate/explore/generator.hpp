// Makes up sequences of calls. No I/O.
#pragma once

#include <map>

#include "generate/explore/sequence.hpp"

namespace cordon::exploring {

class Generator {
 public:
  Generator(const Api& api, std::uint64_t seed, bool passes_nulls);

  // It depends only on the interface, the seed and the number.
  [[nodiscard]] Sequence sequence(std::uint64_t number) const;

 private:
  class Draft;

  const Api& api_;
  std::uint64_t seed_;
  bool passes_nulls_;
  std::vector<std::size_t> targets_;
  std::vector<std::size_t> starters_;
  std::map<const Shape*, std::vector<std::size_t>> makers_;  // for each handle that an operation takes
  std::map<std::size_t, std::vector<std::size_t>> adders_;   // by handle type: the targets that add to it
  std::map<std::size_t, std::vector<std::size_t>> users_;    // by handle type: the targets that take it first
};

}  // namespace cordon::exploring
