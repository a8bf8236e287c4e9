// Turns DWARF's entries for types into Types, each once.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>

#include "../debug_info.hpp"
#include "value.hpp"

namespace cordon {

class TypeTable {
 public:
  explicit TypeTable(DebugInfo& debug_info) : debug_info_(debug_info) {}
  TypeTable(const TypeTable&) = delete;
  TypeTable& operator=(const TypeTable&) = delete;

  // Both take an entry that has a type, such as a variable, a member or a pointer.
  const Type& type_of(Dwarf_Die owner, int depth = 0);
  // As it was declared, with typedefs and qualifiers.
  std::string spelling_of(Dwarf_Die owner, int depth = 0);
  // The name of the typedef with which it was declared, if any.
  std::string typedef_of(Dwarf_Die owner);
  // From now on, a class that is only declared is also looked for there, and so is one of the standard library. That
  // is too slow for every crash. `other` must outlive the table's use.
  void search_also(DebugInfo& other);

 private:
  void read_array(Dwarf_Die die, Type& type, int depth);
  void read_enumeration(Dwarf_Die die, Type& type, int depth);
  void read_record(Dwarf_Die die, Type& type, int depth);
  void read_interface(Dwarf_Die die, Type& type);
  std::optional<Dwarf_Die> definition_of(const std::string& name);
  void add_definitions(Dwarf_Die scope, const std::string& prefix, int depth);

  DebugInfo& debug_info_;
  std::vector<DebugInfo*> others_;
  const Type void_;
  std::unordered_map<const void*, Type> types_;
  std::deque<Type> rows_;  // of arrays with several dimensions
  // The classes of all units, by name, once one is needed. An entry is empty if two different classes have that name.
  std::optional<std::unordered_map<std::string, std::optional<Dwarf_Die>>> definitions_;
};

}  // namespace cordon
