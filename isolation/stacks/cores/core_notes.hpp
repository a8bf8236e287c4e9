// The notes of an ELF core: its threads, its mapped files and the builds of its programs.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "../memory_map.hpp"

namespace cordon {

struct CoreModule {
  std::string path;
  std::string build;  // as ProgramImage gives it
};

// The threads are in ptrace stops of the caller. A debugger starts in the first.
std::string core_notes(pid_t process, std::span<const pid_t> threads, int signal, std::span<const Mapping> mappings);

// The program that a core is of, then its libraries that are not the system's. Empty unless cordon wrote that file.
std::vector<CoreModule> modules_of_core(const std::filesystem::path& core);

}  // namespace cordon
