// Descriptors and checked system calls. These repeat isolation/descriptor.hpp because the harness is loaded into
// users' tests, and does not link that library.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cordon/terminal.hpp>
#include <cstring>
#include <utility>

namespace cordon::terminal {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  [[nodiscard]] int get() const { return number_; }
  void reset() {
    if (number_ >= 0) close(std::exchange(number_, -1));
  }

 private:
  int number_;
};

auto uninterrupted(auto call) {
  for (;;) {
    const auto result = call();
    if (result >= 0 || errno != EINTR) return result;
  }
}

auto checked(const char* doing, auto call) {
  const auto result = uninterrupted(call);
  if (result < 0) throw Error(std::string(doing) + ": " + std::strerror(errno));
  return result;
}

}  // namespace cordon::terminal
