// Files, lines and inlined calls, from a file's DWARF.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "die.hpp"
#include "elf_file.hpp"
#include "protocol/facts.hpp"
#include "range_index.hpp"

namespace cordon {

struct SourcePlace {
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;  // from 1; zero when unknown
};

// A function that is running, perhaps inlined, and how far it has come.
struct ActiveCall {
  SourcePlace place;
  std::optional<Dwarf_Die> function;
};

// The path of the file that was compiled.
std::string source_of_unit(Dwarf_Die unit);

// Points into the file, which must outlive it.
class DebugInfo {
 public:
  // Null when the file describes no code.
  static std::unique_ptr<DebugInfo> load(const ElfFile& file);

  // Both are innermost first, with all but the last inlined; empty when no unit covers the address.
  std::vector<ActiveCall> calls_at(std::uint64_t address);
  std::vector<Frame> frames_at(std::uint64_t address);

  // The function whose code this is, and not one that is inlined into it.
  std::optional<Dwarf_Die> function_at(std::uint64_t address);

  [[nodiscard]] std::vector<Dwarf_Die> units() const;
  // All that have code. This reads every unit.
  std::vector<Dwarf_Die> functions();
  [[nodiscard]] DieNames& names() { return names_; }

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
  DieNames names_;
};

}  // namespace cordon
