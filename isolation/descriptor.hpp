// Owned file descriptors, and the one wrapper for system calls.
#pragma once

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace cordon {

// Throws std::system_error for the current errno.
[[noreturn]] void throw_system_error(std::string_view doing);

template <typename Call>
auto retry_interrupted(Call call) {
  auto result = call();
  while (result == -1 && errno == EINTR) result = call();
  return result;
}

// Runs a system call whose failure is a fault, not an expected outcome.
template <typename Call>
auto checked(std::string_view doing, Call call) {
  const auto result = retry_interrupted(call);
  if (result == -1) throw_system_error(doing);
  return result;
}

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};

// Both close on exec.
Pipe make_pipe();
Descriptor make_memory_file(const char* name);

// A copy with a high number, so that it does not take one that a test's start-up opens or assumes.
Descriptor moved_high(const Descriptor& descriptor);

// Returns false, with errno set, when not everything could be written.
bool write_all(int descriptor, std::string_view bytes);

// Nothing when the file cannot be read, which is usual for a process that has just ended.
std::optional<std::string> read_file(const std::filesystem::path& path);

// Writes to a file in /proc or /sys. Returns false, with errno set, when the kernel refuses.
bool write_setting(const std::filesystem::path& path, std::string_view value);
// The number on the first line of `text` that starts with `key`, or zero.
std::uint64_t number_after(const std::string& text, std::string_view key, int base = 10);

}  // namespace cordon
