// Checks the points of a TAP stream, or of one subtest, against its plan.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace cordon::tap {

class Plan {
 public:
  void declare(std::uint64_t count) {
    if (declared_) {
      mistake_ = "it gave two plans";
      return;
    }
    declared_ = count;
    came_last_ = points_ > 0;
  }

  // Returns the point's number.
  std::uint64_t add_point(std::optional<std::uint64_t> number) {
    const std::uint64_t given = number.value_or(points_ + 1);
    ++points_;
    if (came_last_) mistake_ = "its plan comes between test points, instead of first or last";
    if (!numbers_.insert(given).second) mistake_ = fmt::format("it gave point {} twice", given);
    return given;
  }

  [[nodiscard]] std::optional<std::uint64_t> declared() const { return declared_; }
  [[nodiscard]] std::uint64_t points() const { return points_; }
  [[nodiscard]] bool is_short() const { return declared_ && points_ < *declared_; }

  // The first numbers that are still due.
  [[nodiscard]] std::vector<std::uint64_t> missing(std::size_t most) const {
    std::vector<std::uint64_t> due;
    for (std::uint64_t number = 1; is_short() && number <= *declared_ && due.size() < most; ++number) {
      if (!numbers_.contains(number)) due.push_back(number);
    }
    return due;
  }

  // Empty when the stream, were it to end here, agrees with its plan.
  [[nodiscard]] std::string disagreement() const {
    if (!declared_) return "it gave no plan, such as 1..3";
    if (!mistake_.empty()) return mistake_;
    if (points_ != *declared_) return fmt::format("its plan is 1..{}, but it gave {}", *declared_, points_);
    if (numbers_.empty() || (*numbers_.begin() == 1 && *numbers_.rbegin() == points_)) return {};
    return fmt::format("point {} is outside its plan, 1..{}", numbers_.contains(0) ? 0 : *numbers_.rbegin(), points_);
  }

 private:
  std::optional<std::uint64_t> declared_;
  bool came_last_ = false;
  std::uint64_t points_ = 0;
  std::set<std::uint64_t> numbers_;
  std::string mistake_;
};

}  // namespace cordon::tap
