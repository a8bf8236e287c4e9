#include "debug_info.hpp"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>

namespace cordon {
namespace {

using DieRanges = std::vector<RangeIndex<Dwarf_Die>::Range>;

void add_ranges(Dwarf_Die die, const ElfFile& file, DieRanges& ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &begin, &end)) > 0;) {
    // Code that the linker dropped is left at address 0, from where it may reach into real code.
    if (begin != 0 && begin < end && file.is_code(begin)) ranges.push_back({begin, end, die});
  }
}

// GCC puts the code of a lambda or a local class inside the function that declares it, whatever its address.
void add_functions(Dwarf_Die scope, const ElfFile& file, DieRanges& ranges, int depth = 0) {
  if (depth == deepest_nesting) return;
  for (Dwarf_Die child : children_of(scope)) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_subprogram) add_ranges(child, file, ranges);
    if (is_named_scope(tag) || tag == DW_TAG_lexical_block) add_functions(child, file, ranges, depth + 1);
  }
}

// Appends the inlined calls that hold the address, outermost first.
bool find_inlined_calls(Dwarf_Die scope, Dwarf_Addr address, std::vector<Dwarf_Die>& calls, int depth = 0) {
  if (depth == 4 * deepest_nesting) return false;
  for (Dwarf_Die child : children_of(scope)) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) == 1) {
      calls.push_back(child);
      find_inlined_calls(child, address, calls, depth + 1);
      return true;
    }
    if (tag == DW_TAG_lexical_block && find_inlined_calls(child, address, calls, depth + 1)) return true;
  }
  return false;
}

std::string source_path(Dwarf_Die unit, const char* file) {
  if (file == nullptr) return {};
  std::filesystem::path path = file;
  const char* folder = text_of(unit, DW_AT_comp_dir);
  if (folder != nullptr && folder[0] == '/') path = folder / path;
  // Dropping ".." by text alone goes wrong after a symbolic link, as in Clang's /bin/../lib/gcc.
  if (path.is_absolute() && std::find(path.begin(), path.end(), "..") != path.end()) {
    std::error_code error;
    const auto resolved = std::filesystem::weakly_canonical(path, error);
    if (!error) return resolved;
  }
  return path.lexically_normal();
}

SourcePlace place_of_code(Dwarf_Die unit, Dwarf_Addr address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  int line = 0;
  int column = 0;
  if (dwarf_lineno(row, &line) != 0 || dwarf_linecol(row, &column) != 0) return {};
  return {source_path(unit, dwarf_linesrc(row, nullptr, nullptr)), static_cast<std::uint32_t>(line),
          static_cast<std::uint32_t>(column)};
}

SourcePlace place_of_call(Dwarf_Die unit, Dwarf_Die call) {
  Dwarf_Files* files = nullptr;
  const auto file = number_of(call, DW_AT_call_file);
  if (!file || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  return {source_path(unit, dwarf_filesrc(files, *file, nullptr, nullptr)),
          static_cast<std::uint32_t>(number_of(call, DW_AT_call_line).value_or(0)),
          static_cast<std::uint32_t>(number_of(call, DW_AT_call_column).value_or(0))};
}

}  // namespace

std::string source_of_unit(Dwarf_Die unit) { return source_path(unit, text_of(unit, DW_AT_name)); }

std::unique_ptr<DebugInfo> DebugInfo::load(const ElfFile& file) {
  Session session(dwarf_begin_elf(file.get(), DWARF_C_READ, nullptr), dwarf_end);
  if (!session) return nullptr;
  DieRanges ranges;
  Dwarf_Die die{};
  for (Dwarf_CU* unit = nullptr; dwarf_get_units(session.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    if (die.addr != nullptr) add_ranges(die, file, ranges);
  }
  if (ranges.empty()) return nullptr;
  return std::unique_ptr<DebugInfo>(new DebugInfo(file, std::move(session), DieIndex(std::move(ranges))));
}

const DebugInfo::DieIndex& DebugInfo::functions_of(Dwarf_Die unit) {
  if (const auto known = functions_.find(unit.cu); known != functions_.end()) return known->second;
  DieRanges ranges;
  add_functions(full_unit(unit), file_, ranges);
  return functions_.emplace(unit.cu, std::move(ranges)).first->second;
}

std::vector<Dwarf_Die> DebugInfo::units() const {
  std::vector<Dwarf_Die> all;
  Dwarf_Die die{};
  for (Dwarf_CU* unit = nullptr; dwarf_get_units(session_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    if (die.addr != nullptr) all.push_back(full_unit(die));
  }
  return all;
}

std::vector<Dwarf_Die> DebugInfo::functions() {
  std::vector<Dwarf_Die> all;
  for (const Dwarf_Die unit : units()) {
    DieRanges ranges;
    add_functions(unit, file_, ranges);
    for (const auto& [begin, end, function] : ranges) {
      if (all.empty() || all.back().addr != function.addr) all.push_back(function);
    }
  }
  return all;
}

// Several units may claim an inline function; the linker kept the first one's code.
std::optional<Dwarf_Die> DebugInfo::function_at(std::uint64_t address) {
  const auto covering = units_.covering(address);
  const auto functions = covering.empty() ? covering : functions_of(covering.front()).covering(address);
  return functions.empty() ? std::nullopt : std::optional(functions.front());
}

std::vector<ActiveCall> DebugInfo::calls_at(std::uint64_t address) {
  const auto covering = units_.covering(address);
  if (covering.empty()) return {};
  const Dwarf_Die unit = covering.front();

  std::vector<ActiveCall> calls{{place_of_code(unit, address)}};
  const std::optional<Dwarf_Die> function = function_at(address);
  if (!function) return calls;

  std::vector<Dwarf_Die> inlined;
  find_inlined_calls(*function, address, inlined);
  std::reverse(inlined.begin(), inlined.end());
  for (const Dwarf_Die& call : inlined) {
    calls.back().function = call;
    calls.push_back({place_of_call(unit, call)});
  }
  calls.back().function = function;
  return calls;
}

std::vector<Frame> DebugInfo::frames_at(std::uint64_t address) {
  std::vector<Frame> frames;
  for (auto& [place, function] : calls_at(address)) {
    if (!frames.empty()) frames.back().inlined = true;
    frames.push_back({function ? names_.qualified(*function) : "", std::move(place.file), place.line});
  }
  return frames;
}

}  // namespace cordon
