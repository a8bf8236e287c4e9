// Reads the memory of a stopped process.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

namespace cordon {

using Address = std::uint64_t;

// Remembers the pages it has read, so it must not outlast the stop unless it is sealed.
class ProcessMemory {
 public:
  explicit ProcessMemory(pid_t thread) : thread_(thread) {}

  template <typename Value>
  std::optional<Value> read(Address address) {
    Value value{};
    if (!copy(address, std::as_writable_bytes(std::span(&value, 1)))) return std::nullopt;
    return value;
  }

  bool copy(Address address, std::span<std::byte> into);

  // From now on, only what has been read before can be read.
  void seal() { is_sealed_ = true; }
  [[nodiscard]] bool is_sealed() const { return is_sealed_; }
  [[nodiscard]] std::size_t pages_tried() const { return pages_.size(); }

  // Empty unless the whole range can be read.
  [[nodiscard]] std::string read_range(Address begin, Address end) const;

 private:
  // Divides every real page size, so a page here is readable either wholly or not at all.
  static constexpr std::size_t page_size = 4096;
  using Page = std::array<std::byte, page_size>;

  const Page* page_at(Address start);

  pid_t thread_;
  bool is_sealed_ = false;
  std::unordered_map<Address, std::unique_ptr<Page>> pages_;  // null: unreadable
};

}  // namespace cordon
