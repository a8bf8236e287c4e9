// The variables that a module's debug information declares. It is the same for every process.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "../debug_info.hpp"
#include "type_table.hpp"

namespace cordon {

struct DeclaredVariable {
  std::string name;  // an argument may have none
  Variable::Kind kind = Variable::Kind::argument;
  std::string spelled_type;
  const Type* type = nullptr;
  Dwarf_Die die{};
};

// Addresses are the file's own.
class VariableTable {
 public:
  explicit VariableTable(DebugInfo& debug_info) : debug_info_(debug_info), types_(debug_info) {}

  // Of one of the frames at an address, counted from the innermost: its arguments, then the locals that are in scope
  // and have been declared.
  const std::vector<DeclaredVariable>& in_frame(std::uint64_t address, std::size_t frame);
  // The variable of a namespace or a class that begins at this address.
  std::optional<DeclaredVariable> global_at(std::uint64_t address);
  [[nodiscard]] TypeTable& types() { return types_; }

 private:
  DeclaredVariable declared(Dwarf_Die die, std::string name);
  std::vector<DeclaredVariable> variables_of(const ActiveCall& call, std::uint64_t address);

  DebugInfo& debug_info_;
  TypeTable types_;
  std::map<std::pair<std::uint64_t, std::size_t>, std::vector<DeclaredVariable>> frames_;
};

}  // namespace cordon
