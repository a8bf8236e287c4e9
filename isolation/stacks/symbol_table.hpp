// The names that an ELF file's symbol tables give to addresses.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "elf_file.hpp"
#include "range_index.hpp"

namespace cordon {

// A symbol as the source spells it: demangled, without a version or a suffix such as ".cold".
std::string readable_name(std::string_view symbol);

// Where the file defines a mangled name. The type is STT_OBJECT or STT_FUNC.
std::optional<std::uint64_t> find_symbol(const ElfFile& file, std::string_view name, unsigned type);

struct VariableSymbol {
  std::string name;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

// The variable that holds this address.
std::optional<VariableSymbol> find_variable_at(const ElfFile& file, std::uint64_t address);

// Points into the file, which must outlive it.
class FunctionSymbols {
 public:
  explicit FunctionSymbols(const ElfFile& file);

  // Empty unless the address lies within a symbol's stated size. Of several aliases, the most public one.
  [[nodiscard]] std::string name_at(std::uint64_t address) const;

 private:
  struct Alias {
    const char* name = nullptr;
    bool global = false;
  };

  static RangeIndex<Alias> index(const ElfFile& file);

  RangeIndex<Alias> aliases_;
};

}  // namespace cordon
