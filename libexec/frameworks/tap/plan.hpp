// Checks the points of a TAP stream, or of one subtest, against its plan.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace cordon::tap {

class Plan {
 public:
  void declare(std::uint64_t count);
  // Returns the point's number.
  std::uint64_t add_point(std::optional<std::uint64_t> number);

  [[nodiscard]] std::optional<std::uint64_t> declared() const { return declared_; }
  [[nodiscard]] std::uint64_t points() const { return points_; }
  [[nodiscard]] bool is_short() const { return declared_ && points_ < *declared_; }
  // The first numbers that are still due.
  [[nodiscard]] std::vector<std::uint64_t> missing(std::size_t most) const;
  // Empty when the stream, were it to end here, agrees with its plan.
  [[nodiscard]] std::string disagreement() const;

 private:
  std::optional<std::uint64_t> declared_;
  bool came_last_ = false;
  std::uint64_t points_ = 0;
  std::set<std::uint64_t> numbers_;
  std::string mistake_;
};

}  // namespace cordon::tap
