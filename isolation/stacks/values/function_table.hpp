// The functions that a module's debug information defines, with what is needed to call them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "../debug_info.hpp"
#include "type_table.hpp"

namespace cordon {

struct Parameter {
  std::string name;  // may be empty
  const Type* type = nullptr;
  std::string typedef_name;  // may be empty
};

struct Function {
  enum class Kind : std::uint8_t { free, method, constructor, destructor };  // a static method is free

  Kind kind = Kind::free;
  std::string name;                   // qualified, without its parameters
  std::string base_name;              // unqualified
  const Type* owner = nullptr;        // the class, unless it is free
  std::vector<Parameter> parameters;  // without `this`
  const Type* result = nullptr;       // of kind `other` for void
  std::string result_typedef_name;
  bool is_const = false;
  bool is_static_method = false;
  bool is_public = true;  // neither static to its file, nor private or protected
  bool is_variadic = false;
  bool is_c = false;           // its unit is in C
  bool is_overloaded = false;  // another function of the table's result has its name
  std::string unit;            // the path of the source file that was compiled
  Dwarf_Die die{};             // of its code
};

// Addresses are the file's own. The types live as long as the table.
class FunctionTable {
 public:
  explicit FunctionTable(DebugInfo& debug_info) : debug_info_(debug_info), types_(debug_info) {}

  // Nothing where there is no function. It is not one that is inlined there.
  std::optional<Function> at(std::uint64_t address);
  // Each piece of code whose unqualified name is wanted, so a constructor or an inline function may come twice.
  // Functions of the standard library are left out.
  std::vector<Function> named(const std::function<bool(std::string_view base_name)>& is_wanted);

 private:
  Function described(Dwarf_Die die);

  DebugInfo& debug_info_;
  TypeTable types_;
};

// Where a call enters it.
std::uint64_t entry_of(Dwarf_Die function);
// The first address at which the debug information places its arguments.
std::uint64_t start_of_body(Dwarf_Die function);

}  // namespace cordon
