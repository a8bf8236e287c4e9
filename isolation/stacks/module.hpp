// One executable or library, with everything that has been looked up in it so far.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "debug_info.hpp"
#include "debug_servers.hpp"
#include "elf_file.hpp"
#include "protocol/facts.hpp"
#include "symbol_table.hpp"
#include "values/variable_table.hpp"

namespace cordon {

// Addresses are the file's own, so one Module serves every process, wherever it is loaded.
class Module {
 public:
  // No two versions of any file have the same `identity`.
  Module(std::filesystem::path path, std::string identity, ElfFile file, DebugServers& debug_servers)
      : path_(std::move(path)), identity_(std::move(identity)), file_(std::move(file)), debug_servers_(debug_servers) {}
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  [[nodiscard]] const std::string& identity() const { return identity_; }
  [[nodiscard]] const ElfFile& file() const { return file_; }
  // Roughly, the memory that its symbols and debug information take. Zero until they are first needed.
  [[nodiscard]] std::uint64_t loaded_size() const { return loaded_size_; }
  [[nodiscard]] bool is_c_runtime() const;
  [[nodiscard]] bool is_cpp_runtime() const;

  // At least one frame. Innermost first, with all but the last inlined.
  const std::vector<Frame>& frames_at(std::uint64_t address);
  std::optional<std::uint64_t> variable(const std::string& mangled_name);
  // The variable that holds this address.
  [[nodiscard]] std::optional<VariableSymbol> variable_at(std::uint64_t address) const;
  // Both are null without debug information.
  DebugInfo* debug_info();
  VariableTable* variable_table();

 private:
  void load_symbols();
  std::vector<Frame> look_up(std::uint64_t address);

  std::filesystem::path path_;
  std::string identity_;
  ElfFile file_;
  DebugServers& debug_servers_;
  std::optional<ElfFile> debug_file_;
  std::unique_ptr<DebugInfo> debug_info_;
  std::optional<VariableTable> variable_table_;
  std::vector<FunctionSymbols> symbols_;  // empty until first needed
  std::uint64_t loaded_size_ = 0;
  std::unordered_map<std::uint64_t, std::vector<Frame>> frames_;
  std::map<std::string, std::optional<std::uint64_t>> variables_;
};

}  // namespace cordon
