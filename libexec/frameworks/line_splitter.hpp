// Splits into lines a text that arrives in pieces.
#pragma once

#include <string>
#include <string_view>

namespace cordon {

class LineSplitter {
 public:
  // A longer line is delivered in pieces, so that a flood without newlines takes no memory.
  static constexpr std::size_t longest_line = std::size_t{1} << 16;

  // Each line keeps its newline.
  template <typename OnLine>
  void feed(std::string_view bytes, OnLine on_line) {
    while (!bytes.empty()) {
      const std::string_view room = bytes.substr(0, longest_line - partial_.size());
      const std::size_t newline = room.find('\n');
      const std::string_view piece = newline == std::string_view::npos ? room : room.substr(0, newline + 1);
      partial_.append(piece);
      bytes.remove_prefix(piece.size());
      if (partial_.ends_with('\n') || partial_.size() == longest_line) flush(on_line);
    }
  }

  template <typename OnLine>
  void flush(OnLine on_line) {
    if (!partial_.empty()) on_line(std::string_view(partial_));
    partial_.clear();
  }

  // The line that has begun, and has yet to be delivered.
  [[nodiscard]] std::string_view partial() const { return partial_; }

 private:
  std::string partial_;
};

}  // namespace cordon
