#include "type_table.hpp"

#include <dwarf.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "protocol/frames.hpp"

namespace cordon {
namespace {

using Kind = Type::Kind;

bool only_renames(int tag) {
  return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
         tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

// Nothing for void.
std::optional<Dwarf_Die> underlying_type_of(Dwarf_Die owner) {
  std::optional<Dwarf_Die> die = link_of(owner, DW_AT_type);
  for (int step = 0; die && step < deepest_nesting; ++step) {
    // After -fdebug-types-section, a class is in a unit of its own.
    if (const auto elsewhere = link_of(*die, DW_AT_signature)) return elsewhere;
    if (!only_renames(tag_of(*die))) return die;
    die = link_of(*die, DW_AT_type);
  }
  return std::nullopt;
}

// The last of the typedefs and qualifiers that lead to an entry's type, with this tag; or the first.
std::optional<Dwarf_Die> renaming_of(Dwarf_Die owner, int tag, bool wants_first = false) {
  std::optional<Dwarf_Die> found;
  std::optional<Dwarf_Die> die = link_of(owner, DW_AT_type);
  for (int step = 0; die && only_renames(tag_of(*die)) && step < deepest_nesting;
       ++step, die = link_of(*die, DW_AT_type)) {
    if (tag_of(*die) == tag && !(wants_first && found)) found = die;
  }
  return found;
}

std::vector<Dwarf_Die> children_tagged(Dwarf_Die parent, int tag) {
  std::vector<Dwarf_Die> children = children_of(parent);
  std::erase_if(children, [&](Dwarf_Die child) { return tag_of(child) != tag; });
  return children;
}

// Whether the class's author has written it.
bool is_provided(Dwarf_Die method) {
  return !has_attribute(method, DW_AT_artificial) &&
         number_of(method, DW_AT_defaulted).value_or(0) != DW_DEFAULTED_in_class;
}

bool is_only_declared(Dwarf_Die die) { return dwarf_hasattr(&die, DW_AT_declaration) != 0; }

void read_base_type(Dwarf_Die die, Type& type) {
  const Dwarf_Word encoding = number_of(die, DW_AT_encoding).value_or(0);
  type.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
  if (is_any(type.name, {"char", "wchar_t", "char8_t", "char16_t", "char32_t"})) {
    type.kind = Kind::character;
  } else if (type.is_signed || encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char) {
    type.kind = Kind::integer;
  } else if (encoding == DW_ATE_boolean) {
    type.kind = Kind::boolean;
  } else if (is_any(type.name, {"float", "double", "long double"})) {
    type.kind = Kind::real;
  }
}

// Of an array, outermost first. A length that is not a constant is missing.
std::vector<std::optional<Dwarf_Word>> lengths_of(Dwarf_Die array) {
  std::vector<std::optional<Dwarf_Word>> lengths;
  for (const Dwarf_Die range : children_of(array)) {
    if (tag_of(range) != DW_TAG_subrange_type) continue;
    const auto last = number_of(range, DW_AT_upper_bound);
    lengths.push_back(last ? *last + 1 : number_of(range, DW_AT_count));
  }
  return lengths;
}

// Nothing for a virtual base, whose place is computed.
std::optional<std::uint64_t> bit_offset_of(Dwarf_Die member, const Type& type) {
  if (const auto bits = number_of(member, DW_AT_data_bit_offset)) return bits;
  const auto bytes =
      has_attribute(member, DW_AT_data_member_location) ? number_of(member, DW_AT_data_member_location) : 0;
  if (!bytes || !has_attribute(member, DW_AT_bit_offset)) return bytes ? std::optional(*bytes * 8) : std::nullopt;
  // The older form counts from the most significant bit of the field's storage.
  const Dwarf_Word storage = number_of(member, DW_AT_byte_size).value_or(type.size);
  return (*bytes + storage) * 8 - number_of(member, DW_AT_bit_offset).value_or(0) -
         number_of(member, DW_AT_bit_size).value_or(0);
}

}  // namespace

const Type& TypeTable::type_of(Dwarf_Die owner, int depth) {
  const std::optional<Dwarf_Die> die = depth < deepest_nesting ? underlying_type_of(owner) : std::nullopt;
  if (!die) return void_;
  if (const auto known = types_.find(die->addr); known != types_.end()) return known->second;

  // It enters the table only when it is whole, so that damaged entries cannot make a class its own member.
  Type type{.size = number_of(*die, DW_AT_byte_size).value_or(0)};
  const int tag = tag_of(*die);
  type.is_function = tag == DW_TAG_subroutine_type;
  type.is_typedef_name = text_of(*die, DW_AT_name) == nullptr && (is_class(tag) || tag == DW_TAG_enumeration_type);
  const Dwarf_Die named = type.is_typedef_name ? renaming_of(owner, DW_TAG_typedef).value_or(*die) : *die;
  if (const char* const name = text_of(named, DW_AT_name)) {
    type.name = debug_info_.names().qualified(named);
    type.base_name = std::string_view(name).substr(0, std::string_view(name).find('<'));
  }
  if (type.is_function) {
    type.signature = [this, function = *die] {
      std::vector<const Type*> types{&type_of(function)};
      for (const Dwarf_Die child : children_tagged(function, DW_TAG_formal_parameter)) types.push_back(&type_of(child));
      return types;
    };
  }
  if (tag == DW_TAG_base_type) read_base_type(*die, type);
  if (tag == DW_TAG_array_type) read_array(*die, type, depth);
  if (tag == DW_TAG_enumeration_type) read_enumeration(*die, type, depth);
  if (is_class(tag)) read_record(*die, type, depth);
  if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type ||
      type.name == "decltype(nullptr)") {
    type.kind = tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type ? Kind::reference : Kind::pointer;
    type.size = sizeof(void*);
    type.has_const_target = renaming_of(*die, DW_TAG_const_type).has_value();
    type.is_rvalue = tag == DW_TAG_rvalue_reference_type;
    type.target = [this, pointer = *die]() -> const Type& { return type_of(pointer); };
    type.target_typedef_name = [this, pointer = *die] { return typedef_of(pointer); };
  }
  return types_.try_emplace(die->addr, std::move(type)).first->second;
}

void TypeTable::read_array(Dwarf_Die die, Type& type, int depth) {
  const Type* element = &type_of(die, depth + 1);
  const auto lengths = lengths_of(die);
  for (auto length = lengths.rbegin(); length != lengths.rend(); ++length) {
    element = &rows_.emplace_back(Type{.kind = Kind::array,
                                       .size = element->size * length->value_or(0),
                                       .is_partial = !*length || element->size == 0,
                                       .count = length->value_or(0),
                                       .target = [element]() -> const Type& { return *element; },
                                       .is_trivial = element->is_trivial});
  }
  if (!lengths.empty()) type = *element;
}

void TypeTable::read_enumeration(Dwarf_Die die, Type& type, int depth) {
  const Type& underlying = type_of(die, depth + 1);
  type.kind = Kind::enumeration;
  type.is_signed = underlying.kind == Kind::other || underlying.is_signed;
  type.is_scoped = has_attribute(die, DW_AT_enum_class);
  if (type.size == 0) type.size = underlying.size;
  for (const Dwarf_Die child : children_of(die)) {
    const char* const name = text_of(child, DW_AT_name);
    if (const auto bits = number_of(child, DW_AT_const_value); bits && name != nullptr)
      type.enumerators.push_back({name, *bits});
  }
}

void TypeTable::read_record(Dwarf_Die die, Type& type, int depth) {
  // Compilers describe a class only in the unit that has its virtual table or its constructor.
  if (is_only_declared(die)) die = definition_of(type.name).value_or(die);
  type.kind = tag_of(die) == DW_TAG_union_type ? Kind::union_record : Kind::record;
  type.size = number_of(die, DW_AT_byte_size).value_or(0);
  type.is_partial = is_only_declared(die);
  type.is_aggregate = !type.is_partial && type.kind == Kind::record;
  type.is_trivial = !type.is_partial;
  for (const Dwarf_Die child : children_of(die)) {
    const int tag = tag_of(child);
    if (tag == DW_TAG_template_value_parameter) type.count = number_of(child, DW_AT_const_value).value_or(0);
    // A static member is only declared here.
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || is_only_declared(child)) continue;
    const char* const name = text_of(child, DW_AT_name);
    if (name != nullptr && std::string_view(name).starts_with("_vptr")) continue;
    const Type& member = type_of(child, depth + 1);
    const std::optional<std::uint64_t> offset = bit_offset_of(child, member);
    type.is_partial |= !offset;
    if (offset)
      type.members.push_back({name != nullptr ? name : "", &member, *offset,
                              number_of(child, DW_AT_bit_size).value_or(0), is_public_in(child, die)});
    type.is_aggregate &= is_public_in(child, die) && (name != nullptr || member.is_aggregate);
    type.is_trivial &= member.is_trivial;
  }
  read_interface(die, type);
}

void TypeTable::read_interface(Dwarf_Die die, Type& type) {
  std::vector<Dwarf_Die> constructors;
  for (const Dwarf_Die method : children_tagged(die, DW_TAG_subprogram)) {
    const char* const name = text_of(method, DW_AT_name);
    const bool is_virtual = number_of(method, DW_AT_virtuality).value_or(0) != 0;
    const bool constructs = name != nullptr && name == type.base_name && is_provided(method);
    if (constructs && is_public_in(method, die)) constructors.push_back(method);
    type.is_aggregate &= !constructs && !is_virtual;
    type.is_trivial &= !is_virtual && (name == nullptr || *name != '~' || !is_provided(method));
  }
  const auto types_below = [this](Dwarf_Die parent, int tag) {
    std::vector<const Type*> types;
    for (const Dwarf_Die child : children_tagged(parent, tag)) {
      if (!has_attribute(child, DW_AT_artificial)) types.push_back(&type_of(child));
    }
    return types;
  };
  type.template_types = [=] { return types_below(die, DW_TAG_template_type_parameter); };
  type.public_bases = [this, die] {
    std::vector<const Type*> bases;
    for (const Dwarf_Die base : children_tagged(die, DW_TAG_inheritance)) {
      if (is_public_in(base, die)) bases.push_back(&type_of(base));
    }
    return bases;
  };
  type.constructors = [=] {
    std::vector<std::vector<const Type*>> all;
    all.reserve(constructors.size());
    for (const Dwarf_Die constructor : constructors) all.push_back(types_below(constructor, DW_TAG_formal_parameter));
    return all;
  };
}

void TypeTable::search_also(DebugInfo& other) {
  if (std::ranges::count(others_, &other) > 0) return;
  if (others_.empty() && &other != &debug_info_) others_.push_back(&debug_info_);
  others_.push_back(&other);
  definitions_.reset();
}

// The search reads every unit, so it is not made for the classes of the standard library and of GoogleTest.
std::optional<Dwarf_Die> TypeTable::definition_of(const std::string& name) {
  if (name.empty() || starts_with_any(name, {"__gnu_cxx::", "testing::", "_IO_"})) return std::nullopt;
  if (name.starts_with("std::") && others_.empty()) return std::nullopt;
  if (!definitions_) {
    definitions_.emplace();
    for (DebugInfo* const module : others_.empty() ? std::vector{&debug_info_} : others_) {
      for (const Dwarf_Die unit : module->units()) add_definitions(unit, "", 0);
    }
  }
  const auto found = definitions_->find(name);
  return found != definitions_->end() ? found->second : std::nullopt;
}

void TypeTable::add_definitions(Dwarf_Die scope, const std::string& prefix, int depth) {
  for (const Dwarf_Die child : depth < deepest_nesting ? children_of(scope) : std::vector<Dwarf_Die>()) {
    const int tag = tag_of(child);
    const char* const name = is_class(tag) || tag == DW_TAG_namespace ? text_of(child, DW_AT_name) : nullptr;
    if (name == nullptr || is_any(name, {"__gnu_cxx", "testing"}) ||
        (others_.empty() && name == std::string_view("std")))
      continue;
    if (is_class(tag) && !is_only_declared(child)) {
      // GCC puts a nested class that is defined outside its parent at the top of the unit.
      const bool is_moved = has_attribute(child, DW_AT_specification);
      std::optional<Dwarf_Die>& known =
          definitions_->try_emplace(is_moved ? debug_info_.names().qualified(child) : prefix + name, child)
              .first->second;
      const auto differs_in = [&](unsigned attribute) {
        return number_of(*known, attribute) != number_of(child, attribute);
      };
      if (known && (differs_in(DW_AT_byte_size) || differs_in(DW_AT_decl_line))) known.reset();
    }
    add_definitions(child, prefix + name + "::", depth + 1);
  }
}

std::string TypeTable::typedef_of(Dwarf_Die owner) {
  const std::optional<Dwarf_Die> renaming = renaming_of(owner, DW_TAG_typedef, true);
  return renaming ? debug_info_.names().qualified(*renaming) : "";
}

std::string TypeTable::spelling_of(Dwarf_Die owner, int depth) {
  const std::optional<Dwarf_Die> die = depth < deepest_nesting ? link_of(owner, DW_AT_type) : std::nullopt;
  if (!die) return "void";
  const auto inner = [&] { return spelling_of(*die, depth + 1); };
  const auto qualified_by = [&](const std::string& word) {
    const std::string type = inner();
    if (type.ends_with('*')) return type + " " + word;
    return type.ends_with('&') || type.starts_with(word + " ") ? type : word + " " + type;
  };
  const auto pointer_by = [&](const char* mark) {
    const auto target = link_of(*die, DW_AT_type);
    std::string type = inner();
    const int tag = target ? tag_of(*target) : 0;
    if (tag != DW_TAG_subroutine_type && tag != DW_TAG_array_type) return type + mark;
    return type.insert(std::min(type.find(tag == DW_TAG_array_type ? '[' : '('), type.size()),
                       fmt::format("({})", mark));
  };
  switch (tag_of(*die)) {
    case DW_TAG_const_type: return qualified_by("const");
    case DW_TAG_volatile_type: return qualified_by("volatile");
    case DW_TAG_atomic_type: return qualified_by("_Atomic");
    case DW_TAG_restrict_type: return inner();
    case DW_TAG_pointer_type: return pointer_by("*");
    case DW_TAG_reference_type: return pointer_by("&");
    case DW_TAG_rvalue_reference_type: return pointer_by("&&");
    case DW_TAG_ptr_to_member_type: return "pointer to member";
    case DW_TAG_array_type: {
      std::string type = inner();
      for (const auto length : lengths_of(*die)) type += length ? fmt::format("[{}]", *length) : "[]";
      return type;
    }
    case DW_TAG_subroutine_type: {
      std::vector<std::string> parameters;
      for (const Dwarf_Die child : children_of(*die)) {
        parameters.push_back(tag_of(child) == DW_TAG_formal_parameter ? spelling_of(child, depth + 8) : "...");
      }
      return fmt::format("{} ({})", inner(), fmt::join(parameters, ", "));
    }
    default: return debug_info_.names().qualified(link_of(*die, DW_AT_signature).value_or(*die));
  }
}

}  // namespace cordon
