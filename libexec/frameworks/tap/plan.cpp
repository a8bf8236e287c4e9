#include "frameworks/tap/plan.hpp"

#include <fmt/format.h>

namespace cordon::tap {

void Plan::declare(std::uint64_t count) {
  if (declared_) {
    mistake_ = "it gave two plans";
    return;
  }
  declared_ = count;
  came_last_ = points_ > 0;
}

std::uint64_t Plan::add_point(std::optional<std::uint64_t> number) {
  const std::uint64_t given = number.value_or(points_ + 1);
  ++points_;
  if (came_last_) mistake_ = "its plan comes between test points, instead of first or last";
  if (!numbers_.insert(given).second) mistake_ = fmt::format("it gave point {} twice", given);
  return given;
}

std::vector<std::uint64_t> Plan::missing(std::size_t most) const {
  std::vector<std::uint64_t> due;
  for (std::uint64_t number = 1; is_short() && number <= *declared_ && due.size() < most; ++number) {
    if (!numbers_.contains(number)) due.push_back(number);
  }
  return due;
}

std::string Plan::disagreement() const {
  if (!declared_) return "it gave no plan, such as 1..3";
  if (!mistake_.empty()) return mistake_;
  if (points_ != *declared_) return fmt::format("its plan is 1..{}, but it gave {}", *declared_, points_);
  if (numbers_.empty() || (*numbers_.begin() == 1 && *numbers_.rbegin() == points_)) return {};
  return fmt::format("point {} is outside its plan, 1..{}", numbers_.contains(0) ? 0 : *numbers_.rbegin(), points_);
}

}  // namespace cordon::tap
