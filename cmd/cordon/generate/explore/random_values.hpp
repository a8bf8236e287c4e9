// Boundary and random values. They depend only on the seed, on any machine and with any standard library.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "generate/explore/api.hpp"

namespace cordon::exploring {

// For one sequence. It often repeats a value, so that a later call finds the key that an earlier one stored.
class RandomValues {
 public:
  RandomValues(std::uint64_t seed, std::uint64_t sequence);

  std::size_t below(std::size_t end) { return next() % end; }
  bool one_in(std::size_t times) { return below(times) == 0; }
  template <typename Items>
  const auto& one_of(const Items& items) {
    return *(std::begin(items) + below(std::size(items)));
  }

  [[nodiscard]] bool has_extremes() const { return has_extremes_; }
  __int128_t integer(const Shape& shape);
  double real(const Shape& shape);
  // Never a path that leaves the working folder.
  std::string text(const Shape& shape);
  std::string binary();
  std::size_t count();

 private:
  std::uint64_t next();
  __int128_t enumerator(const Shape& shape);
  std::string new_text();

  std::uint64_t state_;
  bool has_extremes_ = false;
  std::vector<__int128_t> integers_;
  std::vector<std::string> texts_;
};

}  // namespace cordon::exploring
