#include "symbol_table.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <tuple>

namespace cordon {
namespace {

std::string_view without_version(std::string_view symbol) { return symbol.substr(0, symbol.find('@')); }

template <typename Visit>
void for_each_definition(const ElfFile& file, unsigned type, Visit visit) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) continue;
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* table = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int index = 0; gelf_getsym(table, index, &symbol) != nullptr; ++index) {
      if (symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) != type) continue;
      if (const char* name = elf_strptr(file.get(), header.sh_link, symbol.st_name)) visit(name, symbol);
    }
  }
}

}  // namespace

std::string readable_name(std::string_view symbol) {
  std::string name(symbol.substr(0, symbol.find_first_of("@.", 1)));
  // The demangler also takes types, and would turn a C function "f" into "float".
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return demangled ? demangled.get() : name;
}

std::optional<std::uint64_t> find_symbol(const ElfFile& file, std::string_view name, unsigned type) {
  std::optional<std::uint64_t> address;
  for_each_definition(file, type, [&](const char* candidate, const GElf_Sym& symbol) {
    if (without_version(candidate) == name) address = symbol.st_value;
  });
  return address;
}

std::optional<VariableSymbol> find_variable_at(const ElfFile& file, std::uint64_t address) {
  std::optional<VariableSymbol> found;
  for_each_definition(file, STT_OBJECT, [&](const char* name, const GElf_Sym& symbol) {
    if (address - symbol.st_value < symbol.st_size) found = {readable_name(name), symbol.st_value, symbol.st_size};
  });
  return found;
}

FunctionSymbols::FunctionSymbols(const ElfFile& file) : aliases_(index(file)) {}

RangeIndex<FunctionSymbols::Alias> FunctionSymbols::index(const ElfFile& file) {
  std::vector<RangeIndex<Alias>::Range> ranges;
  for_each_definition(file, STT_FUNC, [&](const char* name, const GElf_Sym& symbol) {
    const Alias alias{name, GELF_ST_BIND(symbol.st_info) == STB_GLOBAL};
    ranges.push_back({symbol.st_value, symbol.st_value + symbol.st_size, alias});
  });
  return RangeIndex<Alias>(std::move(ranges));
}

std::string FunctionSymbols::name_at(std::uint64_t address) const {
  // Puts exit before __GI_exit, _exit before the weak _Exit, and free before cfree.
  const auto obscurity = [](const Alias& alias) {
    const std::string_view name = without_version(alias.name);
    return std::tuple(name.find_first_not_of('_'), !alias.global, name.size());
  };
  const auto aliases = aliases_.covering(address);
  const auto best = std::ranges::min_element(aliases, {}, obscurity);
  return best == aliases.end() ? std::string() : readable_name(best->name);
}

}  // namespace cordon
