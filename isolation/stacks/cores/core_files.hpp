// The cores that an executor writes during one job. The controller then keeps or removes each.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace cordon {

struct CoreFiles {
  std::filesystem::path folder;  // empty: none are wanted
  std::vector<std::string> paths;
  std::uint64_t bytes = 0;
  std::string why_missing;  // if one that was wanted could not be written

  // Returns its path, or nothing. The threads are in ptrace stops of the caller.
  std::string add(pid_t process, std::span<const pid_t> threads, int signal);
};

}  // namespace cordon
