// Buffered writing that carries on when the reader has gone.
#pragma once

#include <string>
#include <string_view>

namespace cordon {

// Borrows the descriptor. After a failed write it discards the rest, so that the run can go on.
class Output {
 public:
  static constexpr std::size_t buffer_bytes = 65536;

  explicit Output(int descriptor) : descriptor_(descriptor) {}

  void write(std::string_view bytes);
  void flush();
  // Flushes, and throws std::system_error if anything was lost. A closed pipe, as with `head`, is not an error.
  void finish(std::string_view doing);

 private:
  int descriptor_;
  int error_ = 0;
  std::string buffer_;
};

}  // namespace cordon
