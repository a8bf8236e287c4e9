// Landlock, through its system calls: Debian 12's headers know few of its rights.
#pragma once

#include <cstdint>
#include <filesystem>

#include "isolation/descriptor.hpp"

namespace cordon::landlock {

// Zero where the kernel has none.
long version();

inline constexpr long scopes_since = 6;
inline constexpr long sockets_since = 9;

// Each returns the rights of its kind that this kernel knows.
std::uint64_t right_to_write();
std::uint64_t right_to_move();
std::uint64_t right_to_connect();  // to a Unix socket that was made outside

// Refuses the `handled` rights wherever they are not allowed.
class Rules {
 public:
  explicit Rules(std::uint64_t handled);

  // A path that does not exist is passed over.
  void allow(const std::filesystem::path& path, std::uint64_t rights);
  // Applies them to this process and all that it starts. Needs no_new_privs. False, with errno, on failure.
  [[nodiscard]] bool enforce() const;

 private:
  std::uint64_t handled_;
  Descriptor rules_;
};

// From now on, this process and those that it starts can signal only each other.
void confine_signals(bool and_abstract_sockets);

}  // namespace cordon::landlock
