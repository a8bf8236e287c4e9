// Reads DWARF's debugging information entries: their attributes, children and qualified names.
#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace cordon {

// Real entries nest and refer far less deeply; damaged ones may do so without end.
inline constexpr int deepest_nesting = 64;

inline int tag_of(Dwarf_Die die) { return dwarf_tag(&die); }
inline bool has_attribute(Dwarf_Die die, unsigned name) { return dwarf_hasattr_integrate(&die, name) != 0; }
bool is_class(int tag);
bool is_named_scope(int tag);
bool is_public_in(Dwarf_Die member, Dwarf_Die scope);

std::vector<Dwarf_Die> children_of(Dwarf_Die parent);
// These three also look in the entries that this one completes.
const char* text_of(Dwarf_Die die, unsigned name);
std::optional<Dwarf_Word> number_of(Dwarf_Die die, unsigned name);
std::optional<Dwarf_Die> link_of(Dwarf_Die die, unsigned name);

// The entry that stands where the source declares this one.
Dwarf_Die declaration_of(Dwarf_Die die);

// After -gsplit-dwarf a unit keeps only its ranges and lines; the rest is in a .dwo file.
Dwarf_Die full_unit(Dwarf_Die unit);

// Remembers the scopes that it has searched, since a unit may have tens of thousands of children.
class DieNames {
 public:
  std::string qualified(Dwarf_Die die) { return qualified(die, {}, 0); }
  std::optional<Dwarf_Die> named_scope_around(Dwarf_Die die);

 private:
  std::string qualified(Dwarf_Die die, std::string_view member, int depth);

  std::unordered_map<const void*, std::vector<Dwarf_Die>> children_;
};

}  // namespace cordon
