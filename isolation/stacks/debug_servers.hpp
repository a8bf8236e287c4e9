// Asks the servers that DEBUGINFOD_URLS names for debug files.
#pragma once

#include <optional>

#include "elf_file.hpp"

namespace cordon {

class DebugServers {
 public:
  // Nothing unless the user has set the variable, and the system has libdebuginfod. After one request has run out of
  // time, no more are made.
  std::optional<ElfFile> debug_file_of(const ElfFile& file);

 private:
  bool was_too_slow_ = false;
};

}  // namespace cordon
