// Which code a process has mapped where, and the cache of modules that all processes share.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "memory_map.hpp"
#include "module.hpp"
#include "process_memory.hpp"

namespace cordon {

struct CodeMapping : Mapping {
  bool is_program = false;
  std::shared_ptr<Module> module;  // null for generated code, or when the file cannot be read
  Address bias = 0;                // added to the module's own addresses
};

struct AddressSpace {
  std::vector<CodeMapping> code;  // in order of address

  [[nodiscard]] const CodeMapping* code_at(Address address) const;
  // At least one frame. Innermost first, with all but the last inlined.
  [[nodiscard]] std::vector<Frame> frames_at(Address address) const;
};

class ModuleCache {
 public:
  // The limit is for the symbols and debug information of modules that are not in use.
  explicit ModuleCache(std::uint64_t most_bytes = std::uint64_t{96} << 20) : most_bytes_(most_bytes) {}

  AddressSpace address_space_of(pid_t thread) { return address_space_of(thread, mappings_of(thread)); }
  // For mappings that were read earlier. The thread may have gone.
  AddressSpace address_space_of(pid_t thread, std::vector<Mapping> mappings);

  // Null when the file cannot be read.
  std::shared_ptr<Module> module_at(const std::string& path);
  // Drops the modules that nobody else holds, if there are too many or they are too large.
  void drop_unused();

 private:
  // The first of `routes` that leads to it is opened.
  std::shared_ptr<Module> file_module(const std::string& file_id, const std::string& path,
                                      const std::vector<std::string>& routes);
  std::shared_ptr<Module> vdso_module(pid_t thread, const CodeMapping& mapping);

  std::uint64_t most_bytes_;
  DebugServers debug_servers_;
  std::map<std::string, std::shared_ptr<Module>> modules_;
};

}  // namespace cordon
