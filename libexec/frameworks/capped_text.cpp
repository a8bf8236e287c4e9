#include "frameworks/capped_text.hpp"

#include <fmt/format.h>

#include <utility>

namespace cordon {

void CappedText::append(std::string_view bytes) {
  const std::string_view for_head = bytes.substr(0, head_limit_ - head_.size());
  head_.append(for_head);
  tail_.append(bytes.substr(for_head.size()));
  if (tail_.size() > 4 * tail_limit_) trim_tail();
}

void CappedText::trim_tail() {
  if (tail_.size() <= tail_limit_) return;
  omitted_ += tail_.size() - tail_limit_;
  tail_.erase(0, tail_.size() - tail_limit_);
}

std::string CappedText::take() {
  trim_tail();
  std::string text = std::exchange(head_, {});
  if (omitted_ > 0) text += fmt::format("\n[cordon: {} bytes omitted]\n", std::exchange(omitted_, 0));
  return text + std::exchange(tail_, {});
}

}  // namespace cordon
