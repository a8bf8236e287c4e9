#include "debug_info.hpp"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>

#include "symbol_table.hpp"

namespace cordon {
namespace {

using DieRanges = std::vector<RangeIndex<Dwarf_Die>::Range>;

// Real entries nest and refer far less deeply; damaged ones may do so without end.
constexpr int deepest_nesting = 64;

std::vector<Dwarf_Die> children_of(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child{};
  for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
    children.push_back(child);
  }
  return children;
}

const char* text_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute{};
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

std::optional<Dwarf_Word> number_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute{};
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr(&die, name, &attribute), &number) != 0) return std::nullopt;
  return number;
}

bool is_class(int tag) { return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type; }

bool is_named_scope(int tag) { return is_class(tag) || tag == DW_TAG_namespace || tag == DW_TAG_subprogram; }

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

// The entry that stands where the source declares this one.
Dwarf_Die declaration_of(Dwarf_Die die) {
  for (int step = 0; step < deepest_nesting; ++step) {
    Dwarf_Attribute attribute{};
    Dwarf_Attribute* link = dwarf_attr(&die, DW_AT_abstract_origin, &attribute);
    if (link == nullptr) link = dwarf_attr(&die, DW_AT_specification, &attribute);
    Dwarf_Die target{};
    if (dwarf_formref_die(link, &target) == nullptr) break;
    die = target;
  }
  return die;
}

// Entries do not point to their parents, but each lies between its ancestor and that ancestor's next sibling.
std::optional<Dwarf_Die> named_scope_around(Dwarf_Die die) {
  std::optional<Dwarf_Die> nearest;
  Dwarf_Die scope{};
  if (dwarf_diecu(&die, &scope, nullptr, nullptr) == nullptr) return nearest;
  while (true) {
    const auto children = children_of(scope);
    const auto holder = std::find_if(children.rbegin(), children.rend(),
                                     [&](const Dwarf_Die& child) { return child.addr <= die.addr; });
    if (holder == children.rend() || holder->addr == die.addr) return nearest;
    scope = *holder;
    if (is_named_scope(dwarf_tag(&scope))) nearest = scope;
  }
}

// GCC gives no mangled name to what has internal linkage, so that name is put together from its scopes.
std::string qualified_name(Dwarf_Die die, std::string_view member = {}, int depth = 0) {
  const int tag = dwarf_tag(&die);
  const char* mangled = text_of(die, DW_AT_linkage_name);
  if (mangled == nullptr) mangled = text_of(die, DW_AT_MIPS_linkage_name);
  if (tag != DW_TAG_namespace && !is_class(tag) && mangled != nullptr && std::string_view(mangled).starts_with("_Z")) {
    return readable_name(mangled);
  }

  std::string name;
  if (const char* given = text_of(die, DW_AT_name)) {
    name = given;
  } else if (tag == DW_TAG_namespace) {
    name = "(anonymous namespace)";
  } else if (is_class(tag)) {
    name = member.starts_with("operator()") ? "{lambda}" : "{unnamed type}";
  }
  const auto scope = depth < deepest_nesting ? named_scope_around(declaration_of(die)) : std::nullopt;
  return scope ? qualified_name(*scope, name, depth + 1) + "::" + name : name;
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

Frame place_of_code(Dwarf_Die unit, Dwarf_Addr address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  int line = 0;
  if (dwarf_lineno(row, &line) != 0) return {};
  return {.file = source_path(unit, dwarf_linesrc(row, nullptr, nullptr)), .line = static_cast<std::uint32_t>(line)};
}

Frame place_of_call(Dwarf_Die unit, Dwarf_Die call) {
  Dwarf_Files* files = nullptr;
  const auto file = number_of(call, DW_AT_call_file);
  if (!file || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  return {.file = source_path(unit, dwarf_filesrc(files, *file, nullptr, nullptr)),
          .line = static_cast<std::uint32_t>(number_of(call, DW_AT_call_line).value_or(0))};
}

// After -gsplit-dwarf a unit keeps only its ranges and lines; the functions are in a .dwo file.
Dwarf_Die full_unit(Dwarf_Die unit) {
  std::uint8_t type = 0;
  Dwarf_Die split{};
  const bool known = dwarf_cu_info(unit.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr) == 0;
  return known && type == DW_UT_skeleton && split.addr != nullptr ? split : unit;
}

}  // namespace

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

std::vector<Frame> DebugInfo::frames_at(std::uint64_t address) {
  // Several units may claim an inline function; the linker kept the first one's code.
  const auto units = units_.covering(address);
  if (units.empty()) return {};
  const Dwarf_Die unit = units.front();

  std::vector<Frame> frames{place_of_code(unit, address)};
  const auto functions = functions_of(unit).covering(address);
  if (functions.empty()) return frames;

  std::vector<Dwarf_Die> calls;
  find_inlined_calls(functions.front(), address, calls);
  std::reverse(calls.begin(), calls.end());
  for (const Dwarf_Die& call : calls) {
    frames.back().function = qualified_name(call);
    frames.back().inlined = true;
    frames.push_back(place_of_call(unit, call));
  }
  frames.back().function = qualified_name(functions.front());
  return frames;
}

}  // namespace cordon
