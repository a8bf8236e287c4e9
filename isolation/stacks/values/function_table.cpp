#include "function_table.hpp"

#include <dwarf.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>

#include "protocol/frames.hpp"
#include "protocol/short_names.hpp"

namespace cordon {
namespace {

bool is_c_unit(Dwarf_Die unit) {
  constexpr int c17 = 0x2c;
  const int language = dwarf_srclang(&unit);
  return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11 ||
         language == c17;
}

// An optimised copy of a function may leave out or reorder its parameters.
void add_parameters(Dwarf_Die scope, TypeTable& types, Function& function) {
  for (const Dwarf_Die child : children_of(scope)) {
    const int tag = tag_of(child);
    function.is_variadic |= tag == DW_TAG_unspecified_parameters;
    if (tag == DW_TAG_GNU_formal_parameter_pack) add_parameters(child, types, function);
    if (tag != DW_TAG_formal_parameter) continue;
    const Type& type = types.type_of(child);
    const char* const name = text_of(child, DW_AT_name);
    if (!has_attribute(child, DW_AT_artificial)) {
      function.parameters.push_back({name != nullptr ? name : "", &type, types.typedef_of(child)});
    } else if (function.owner == nullptr && type.kind == Type::Kind::pointer) {
      function.owner = &type.target();
      function.is_const = type.has_const_target;
    }
  }
}

}  // namespace

std::uint64_t entry_of(Dwarf_Die function) {
  Dwarf_Addr entry = 0;
  Dwarf_Addr base = 0;
  Dwarf_Addr end = 0;
  if (dwarf_entrypc(&function, &entry) != 0) dwarf_ranges(&function, 0, &base, &entry, &end);
  return entry;
}

std::uint64_t start_of_body(Dwarf_Die function) {
  Dwarf_Addr* found = nullptr;
  const int count = dwarf_entry_breakpoints(&function, &found);
  const std::unique_ptr<Dwarf_Addr, decltype(&std::free)> prologue_ends(count > 0 ? found : nullptr, std::free);
  // libdw may find no prologue in an optimised function that has a cold part.
  return std::max(entry_of(function), count > 0 ? *prologue_ends : 0);
}

Function FunctionTable::described(Dwarf_Die die) {
  const char* const base_name = text_of(die, DW_AT_name);
  Function function{.base_name = base_name != nullptr ? base_name : "", .result = &types_.type_of(die), .die = die};
  function.result_typedef_name = types_.typedef_of(die);
  add_parameters(link_of(die, DW_AT_abstract_origin).value_or(die), types_, function);
  if (function.owner != nullptr) {
    function.kind = function.base_name.starts_with('~')               ? Function::Kind::destructor
                    : function.base_name == function.owner->base_name ? Function::Kind::constructor
                                                                      : Function::Kind::method;
  }
  const Dwarf_Die declaration = declaration_of(die);
  const std::optional<Dwarf_Die> scope = debug_info_.names().named_scope_around(declaration);
  function.name = (scope ? debug_info_.names().qualified(*scope) + "::" : "") + function.base_name;
  function.is_static_method = function.owner == nullptr && scope && is_class(tag_of(*scope));
  function.is_public = has_attribute(die, DW_AT_external) && (!scope || is_public_in(declaration, *scope));
  function.name = short_name(function.name);
  Dwarf_Die unit{};
  if (dwarf_diecu(&die, &unit, nullptr, nullptr) != nullptr) {
    function.is_c = is_c_unit(unit);
    function.unit = source_of_unit(unit);
  }
  return function;
}

std::optional<Function> FunctionTable::at(std::uint64_t address) {
  const std::optional<Dwarf_Die> die = debug_info_.function_at(address);
  const char* const base_name = die ? text_of(*die, DW_AT_name) : nullptr;
  if (base_name == nullptr) return std::nullopt;
  std::vector<Function> namesakes = named([&](std::string_view name) { return name == base_name; });
  const auto found =
      std::ranges::find(namesakes, entry_of(*die), [](const Function& one) { return entry_of(one.die); });
  return found != namesakes.end() ? std::optional(std::move(*found)) : std::nullopt;
}

std::vector<Function> FunctionTable::named(const std::function<bool(std::string_view)>& is_wanted) {
  std::vector<Function> functions;
  std::set<std::uint64_t> entries;
  std::map<std::string, std::set<std::string>> signatures;
  for (const Dwarf_Die die : debug_info_.functions()) {
    const char* const base_name = text_of(die, DW_AT_name);
    if (base_name == nullptr || !is_wanted(base_name) || !entries.insert(entry_of(die)).second) continue;
    const std::string whole_name = debug_info_.names().qualified(die);
    if (starts_with_any(plain_name(whole_name), {"std::", "__gnu_cxx::"})) continue;
    signatures[functions.emplace_back(described(die)).name].insert(whole_name);
  }
  for (Function& function : functions) function.is_overloaded = signatures[function.name].size() > 1;
  return functions;
}

}  // namespace cordon
