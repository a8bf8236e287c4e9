// Keeps the head and the tail of a stream of any length.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace cordon {

class CappedText {
 public:
  explicit CappedText(std::size_t limit) : head_limit_(limit / 2), tail_limit_(limit - limit / 2) {}

  void append(std::string_view bytes) {
    const std::string_view for_head = bytes.substr(0, head_limit_ - head_.size());
    head_.append(for_head);
    tail_.append(bytes.substr(for_head.size()));
    if (tail_.size() > 4 * tail_limit_) trim_tail();
  }

  // What was kept, with a line that counts what was not. Leaves it empty.
  std::string take() {
    trim_tail();
    std::string text = std::exchange(head_, {});
    if (omitted_ > 0) text += "\n[cordon: " + std::to_string(std::exchange(omitted_, 0)) + " bytes omitted]\n";
    return text + std::exchange(tail_, {});
  }

 private:
  void trim_tail() {
    if (tail_.size() <= tail_limit_) return;
    omitted_ += tail_.size() - tail_limit_;
    tail_.erase(0, tail_.size() - tail_limit_);
  }

  std::size_t head_limit_;
  std::size_t tail_limit_;
  std::string head_;
  std::string tail_;
  std::uint64_t omitted_ = 0;
};

}  // namespace cordon
