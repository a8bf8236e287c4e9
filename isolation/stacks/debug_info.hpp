// Files, lines and inlined calls, from a file's DWARF.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "elf_file.hpp"
#include "protocol/facts.hpp"
#include "range_index.hpp"

namespace cordon {

// Points into the file, which must outlive it.
class DebugInfo {
 public:
  // Null when the file describes no code.
  static std::unique_ptr<DebugInfo> load(const ElfFile& file);

  // Innermost first, with all but the last inlined; empty when no unit covers the address.
  std::vector<Frame> frames_at(std::uint64_t address);

 private:
  using Session = std::unique_ptr<Dwarf, decltype(&dwarf_end)>;
  using DieIndex = RangeIndex<Dwarf_Die>;

  DebugInfo(const ElfFile& file, Session session, DieIndex units)
      : file_(file), session_(std::move(session)), units_(std::move(units)) {}
  const DieIndex& functions_of(Dwarf_Die unit);

  const ElfFile& file_;
  Session session_;
  // libdw's own look-up needs .debug_aranges, which Clang does not write.
  DieIndex units_;
  std::unordered_map<const Dwarf_CU*, DieIndex> functions_;
};

}  // namespace cordon
