#include "die.hpp"

#include <dwarf.h>

#include <algorithm>

#include "symbol_table.hpp"

namespace cordon {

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
  Dwarf_Word number = 0;  // libdw gives a negative one in two's complement
  if (dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &number) != 0) return std::nullopt;
  return number;
}

bool is_class(int tag) { return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type; }

bool is_named_scope(int tag) { return is_class(tag) || tag == DW_TAG_namespace || tag == DW_TAG_subprogram; }

bool is_public_in(Dwarf_Die member, Dwarf_Die scope) {
  const Dwarf_Word usual = tag_of(scope) == DW_TAG_class_type ? DW_ACCESS_private : DW_ACCESS_public;
  return number_of(member, DW_AT_accessibility).value_or(usual) == DW_ACCESS_public;
}

std::optional<Dwarf_Die> link_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute{};
  Dwarf_Die target{};
  if (dwarf_formref_die(dwarf_attr_integrate(&die, name, &attribute), &target) == nullptr) return std::nullopt;
  return target;
}

Dwarf_Die full_unit(Dwarf_Die unit) {
  std::uint8_t type = 0;
  Dwarf_Die split{};
  const bool known = dwarf_cu_info(unit.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr) == 0;
  return known && type == DW_UT_skeleton && split.addr != nullptr ? split : unit;
}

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
std::optional<Dwarf_Die> DieNames::named_scope_around(Dwarf_Die die) {
  std::optional<Dwarf_Die> nearest;
  Dwarf_Die scope{};
  if (dwarf_diecu(&die, &scope, nullptr, nullptr) == nullptr) return nearest;
  while (true) {
    const auto [known, is_new] = children_.try_emplace(scope.addr);
    if (is_new) known->second = children_of(scope);
    const auto after = std::ranges::upper_bound(known->second, die.addr, {}, &Dwarf_Die::addr);
    if (after == known->second.begin() || std::prev(after)->addr == die.addr) return nearest;
    scope = *std::prev(after);
    if (is_named_scope(dwarf_tag(&scope))) nearest = scope;
  }
}

// GCC gives no mangled name to what has internal linkage, so that name is put together from its scopes.
std::string DieNames::qualified(Dwarf_Die die, std::string_view member, int depth) {
  const int tag = dwarf_tag(&die);
  const char* mangled = text_of(die, DW_AT_linkage_name);
  if (mangled == nullptr) mangled = text_of(die, DW_AT_MIPS_linkage_name);
  if (tag != DW_TAG_namespace && tag != DW_TAG_enumeration_type && !is_class(tag) && mangled != nullptr &&
      std::string_view(mangled).starts_with("_Z")) {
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
  return scope ? qualified(*scope, name, depth + 1) + "::" + name : name;
}

}  // namespace cordon
