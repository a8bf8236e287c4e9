// What a process has mapped, from /proc.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "process_memory.hpp"

namespace cordon {

struct Mapping {
  Address begin = 0;
  Address end = 0;
  bool is_readable = false;
  bool is_writable = false;
  bool is_code = false;
  bool is_shared = false;
  std::uint64_t file_offset = 0;
  std::string file_id;  // device and inode
  std::string path;     // or a name such as "[heap]"
  bool deleted = false;
  // Only with MapDetail::usage.
  bool has_own_pages = false;  // which no file holds
  bool is_kept_out_of_cores = false;

  [[nodiscard]] bool holds(Address address) const { return address >= begin && address < end; }
  [[nodiscard]] bool has_file() const { return path.starts_with('/'); }
};

enum class MapDetail : std::uint8_t { places, usage };

// In order of address. Takes a thread, since /proc shows no mappings for a thread-group leader that has ended.
std::vector<Mapping> mappings_of(pid_t thread, MapDetail detail = MapDetail::places);

}  // namespace cordon
