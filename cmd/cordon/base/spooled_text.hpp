// What a test has printed. The first few megabytes of all such text stay in memory, and the rest waits in a temporary
// file. A copy shares the bytes, and they are freed with the last one.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace cordon {

class SpooledText {
 public:
  SpooledText() = default;
  SpooledText(const std::string& bytes);
  SpooledText(const char* bytes) : SpooledText(std::string(bytes)) {}
  SpooledText(const SpooledText& other);
  SpooledText(SpooledText&& other) noexcept { swap(other); }
  SpooledText& operator=(SpooledText other) noexcept {
    swap(other);
    return *this;
  }
  ~SpooledText();

  static SpooledText joined(std::span<const SpooledText> parts);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  // Throws std::system_error.
  [[nodiscard]] std::string read() const;

 private:
  class Block;

  void swap(SpooledText& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(offset_, other.offset_);
    std::swap(size_, other.size_);
  }

  // It counts its own users, since a std::shared_ptr would make every attempt 16 bytes larger.
  Block* block_ = nullptr;
  std::uint32_t offset_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace cordon
