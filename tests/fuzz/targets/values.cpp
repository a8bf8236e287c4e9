// The value reader, on memory that holds anything.
#include <dwarf.h>

#include <algorithm>
#include <bit>

#include "fuzz/target.hpp"
#include "isolation/stacks/module.hpp"
#include "isolation/stacks/values/value_reader.hpp"
#include "isolation/stacks/values/value_text.hpp"

namespace cordon::fuzz {
namespace {

// The parameters of the function in value_samples.cpp, from its debug information.
const std::vector<DeclaredVariable>& sample_variables() {
  static DebugServers no_servers;
  static Module module(VALUE_SAMPLES, "", ElfFile::open(VALUE_SAMPLES).value(), no_servers);
  for (const Dwarf_Die unit : module.debug_info()->units()) {
    for (Dwarf_Die child : children_of(unit)) {
      const char* const name = text_of(child, DW_AT_name);
      Dwarf_Addr entry = 0;
      if (name == nullptr || std::string_view(name) != "take_samples" || dwarf_lowpc(&child, &entry) != 0) continue;
      return module.variable_table()->in_frame(entry, 0);
    }
  }
  throw std::logic_error("the samples have no debug information");
}

// The first byte chooses a type, and the rest is the memory. It repeats, so that most pointers lead somewhere.
const Target values_target("values", [](std::string_view input) {
  static const std::vector<DeclaredVariable>& variables = sample_variables();
  static const Secrets secrets;
  if (input.size() < 2) return;
  const Type* const type = variables[static_cast<unsigned char>(input.front()) % variables.size()].type;
  input.remove_prefix(1);
  std::size_t bytes_read = 0;
  const MemoryView memory{[&](Address address, std::span<std::byte> into) {
    bytes_read += into.size();
    for (std::byte& byte : into) byte = std::bit_cast<std::byte>(input[address++ % input.size()]);
    return address >> 40 == 0;
  }};
  const std::string text = value_text(read_value({type, 0}, memory, text_to_read(secrets)), secrets);
  require(text.size() <= 4003 && bytes_read < 10'000'000, "a value and the work to read it are bounded");
  require(std::ranges::none_of(text, [](char byte) { return byte >= 0 && byte < ' '; }), "a value is one line");
});

}  // namespace
}  // namespace cordon::fuzz
