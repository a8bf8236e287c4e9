#include "module.hpp"

#include <algorithm>
#include <array>

#include "protocol/frames.hpp"

namespace cordon {
namespace {

// Of the sections that a process does not load. Once libdw has opened a compressed one, its header has the full size.
std::uint64_t size_of_tables(const ElfFile& file) {
  std::uint64_t size = 0;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) != nullptr && (header.sh_flags & SHF_ALLOC) == 0) size += header.sh_size;
  }
  return size;
}

}  // namespace

bool Module::is_c_runtime() const {
  constexpr std::array prefixes{"libc.so", "libc-2.", "ld-linux", "ld-2."};
  const std::string name = path_.filename();
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

bool Module::is_cpp_runtime() const { return path_.filename().string().starts_with("libstdc++.so"); }

const std::vector<Frame>& Module::frames_at(std::uint64_t address) {
  auto known = frames_.find(address);
  if (known == frames_.end()) known = frames_.emplace(address, look_up(address)).first;
  return known->second;
}

std::optional<std::uint64_t> Module::variable(const std::string& mangled_name) {
  const auto [entry, is_new] = variables_.try_emplace(mangled_name);
  if (is_new) entry->second = find_symbol(file_, mangled_name, STT_OBJECT);
  return entry->second;
}

std::optional<VariableSymbol> Module::variable_at(std::uint64_t address) const {
  return find_variable_at(debug_file_ ? *debug_file_ : file_, address);
}

DebugInfo* Module::debug_info() {
  if (symbols_.empty()) load_symbols();
  return debug_info_.get();
}

VariableTable* Module::variable_table() {
  if (!variable_table_ && debug_info() != nullptr) variable_table_.emplace(*debug_info_);
  return variable_table_ ? &*variable_table_ : nullptr;
}

void Module::load_symbols() {
  symbols_.emplace_back(file_);
  // Every stack passes through libc, whose debug file takes far longer to load than all the rest.
  if (!is_c_runtime()) debug_info_ = DebugInfo::load(file_);
  if (!is_c_runtime() && !debug_info_) {
    debug_file_ = find_debug_file(file_, path_);
    // Reports hide the frames of runtimes and frameworks, so those are not worth a download.
    const Frame frame{.module = path_};
    if (!debug_file_ && !scaffolding_frames(std::span(&frame, 1)).front())
      debug_file_ = debug_servers_.debug_file_of(file_);
  }
  if (debug_file_) {
    debug_info_ = DebugInfo::load(*debug_file_);
    symbols_.emplace_back(*debug_file_);
  }
  loaded_size_ = size_of_tables(file_) + (debug_file_ ? size_of_tables(*debug_file_) : 0);
}

std::vector<Frame> Module::look_up(std::uint64_t address) {
  std::vector<Frame> frames;
  if (debug_info() != nullptr) frames = debug_info_->frames_at(address);
  if (frames.empty()) frames.emplace_back();
  // A symbol always has the parameter types, and reads the same with and without debug information.
  for (const FunctionSymbols& table : symbols_) {
    std::string name = table.name_at(address);
    if (name.empty()) continue;
    frames.back().function = std::move(name);
    break;
  }
  for (Frame& frame : frames) {
    frame.module = path_;
    frame.offset = address;
  }
  return frames;
}

}  // namespace cordon
