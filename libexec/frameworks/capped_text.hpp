// Keeps the head and the tail of a stream of any length.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace cordon {

class CappedText {
 public:
  explicit CappedText(std::size_t limit) : head_limit_(limit / 2), tail_limit_(limit - limit / 2) {}

  void append(std::string_view bytes);
  // What was kept, with a line that counts what was not. Leaves it empty.
  std::string take();

 private:
  void trim_tail();

  std::size_t head_limit_;
  std::size_t tail_limit_;
  std::string head_;
  std::string tail_;
  std::uint64_t omitted_ = 0;
};

}  // namespace cordon
