#include "variable_table.hpp"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>

#include "declarations.hpp"
#include "expression.hpp"
#include "protocol/short_names.hpp"

namespace cordon {
namespace {

bool is_parameter(Dwarf_Die die) { return tag_of(die) == DW_TAG_formal_parameter; }

// Outer scopes come first.
void add_in_scope(Dwarf_Die scope, std::uint64_t address, std::vector<Dwarf_Die>& variables, int depth = 0) {
  std::vector<Dwarf_Die> blocks;
  for (Dwarf_Die child : children_of(scope)) {
    const int tag = tag_of(child);
    const bool is_defined = dwarf_hasattr(&child, DW_AT_declaration) == 0;
    if (is_parameter(child) || (tag == DW_TAG_variable && is_defined)) variables.push_back(child);
    if (tag == DW_TAG_GNU_formal_parameter_pack || (tag == DW_TAG_lexical_block && dwarf_haspc(&child, address) == 1)) {
      blocks.push_back(child);
    }
  }
  for (const Dwarf_Die block : blocks) {
    if (depth < deepest_nesting) add_in_scope(block, address, variables, depth + 1);
  }
}

// An inlined or cloned function lists its variables in any order, and leaves out parameters that it has no use for.
std::vector<Dwarf_Die> in_declared_order(Dwarf_Die function, std::uint64_t address) {
  std::vector<Dwarf_Die> variables;
  add_in_scope(function, address, variables);
  const auto origin = link_of(function, DW_AT_abstract_origin);
  const auto origin_of = [](Dwarf_Die die) { return declaration_of(die).addr; };
  for (const Dwarf_Die child : origin ? children_of(*origin) : std::vector<Dwarf_Die>()) {
    if (is_parameter(child) && std::ranges::count(variables, origin_of(child), origin_of) == 0)
      variables.push_back(child);
  }
  const auto locals = std::stable_partition(variables.begin(), variables.end(), is_parameter);
  if (origin) std::ranges::stable_sort(variables.begin(), locals, {}, origin_of);
  return variables;
}

SourceName source_name_of(Dwarf_Die die) {
  const char* const name = text_of(die, DW_AT_name);
  return {name != nullptr ? name : "", number_of(die, DW_AT_decl_line).value_or(0),
          number_of(die, DW_AT_decl_column).value_or(0)};
}

void add_labels(Dwarf_Die scope, std::vector<SourceName>& labels, int depth = 0) {
  for (const Dwarf_Die child : children_of(scope)) {
    if (tag_of(child) == DW_TAG_label) labels.push_back(source_name_of(child));
    if (tag_of(child) == DW_TAG_lexical_block && depth < deepest_nesting) add_labels(child, labels, depth + 1);
  }
}

// After an #include or a #line inside a function, the lines of two files cannot be compared.
bool is_declared_elsewhere(Dwarf_Die variable, const std::filesystem::path& file) {
  Dwarf_Attribute attribute{};
  Dwarf_Word index = 0;
  Dwarf_Die unit{};
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr_integrate(&variable, DW_AT_decl_file, &attribute), &index) != 0 ||
      dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return false;
  }
  const char* const name = dwarf_filesrc(files, index, nullptr, nullptr);
  return name != nullptr && std::filesystem::path(name).filename() != file.filename();
}

// Debug information can name anything, so only a regular file of a sane size is opened.
std::string source_text(const std::string& path) {
  constexpr std::uintmax_t largest_source = std::uintmax_t{8} << 20;
  std::error_code not_regular;
  return std::filesystem::file_size(path, not_regular) <= largest_source ? read_file(path).value_or("") : "";
}

std::optional<Dwarf_Die> find_global(Dwarf_Die scope, std::uint64_t address, int depth = 0) {
  for (const Dwarf_Die child : children_of(scope)) {
    const auto location = tag_of(child) == DW_TAG_variable ? Expression::of(child, DW_AT_location, 0) : std::nullopt;
    if (location && location->static_address() == address) return child;
    if (tag_of(child) != DW_TAG_namespace || depth == deepest_nesting) continue;
    if (const auto found = find_global(child, address, depth + 1)) return found;
  }
  return std::nullopt;
}

}  // namespace

DeclaredVariable VariableTable::declared(Dwarf_Die die, std::string name) {
  return {std::move(name), is_parameter(die) ? Variable::Kind::argument : Variable::Kind::local,
          short_name(types_.spelling_of(die)), &types_.type_of(die), die};
}

std::vector<DeclaredVariable> VariableTable::variables_of(const ActiveCall& call, std::uint64_t address) {
  const std::string source = source_text(call.place.file);
  const Dwarf_Die definition = link_of(*call.function, DW_AT_abstract_origin).value_or(*call.function);
  FunctionSource function{source, source_name_of(definition).line};
  add_labels(definition, function.labels);
  std::vector<DeclaredVariable> variables;
  for (const Dwarf_Die die : in_declared_order(*call.function, address)) {
    const SourceName written = source_name_of(die);
    const std::string name(written.text);
    // The compiler declares __range and the like. GCC also marks what a lambda captures, which is worth showing.
    const bool is_artificial = has_attribute(die, DW_AT_artificial);
    if ((name.empty() && (is_artificial || !is_parameter(die))) || name == "vtt" ||
        (is_artificial && name.starts_with("__")))
      continue;
    if (!is_parameter(die) && !is_artificial &&
        (written.line == 0 || is_declared_elsewhere(die, call.place.file) ||
         !is_past_declaration(function, written, call.place)))
      continue;
    if (!is_parameter(die)) std::erase_if(variables, [&](const DeclaredVariable& outer) { return outer.name == name; });
    variables.push_back(declared(die, name));
  }
  return variables;
}

const std::vector<DeclaredVariable>& VariableTable::in_frame(std::uint64_t address, std::size_t frame) {
  const auto [known, is_new] = frames_.try_emplace({address, frame});
  if (is_new) {
    const std::vector<ActiveCall> calls = debug_info_.calls_at(address);
    if (frame < calls.size() && calls[frame].function) known->second = variables_of(calls[frame], address);
  }
  return known->second;
}

std::optional<DeclaredVariable> VariableTable::global_at(std::uint64_t address) {
  for (const Dwarf_Die unit : debug_info_.units()) {
    if (const auto die = find_global(unit, address)) return declared(*die, debug_info_.names().qualified(*die));
  }
  return std::nullopt;
}

}  // namespace cordon
