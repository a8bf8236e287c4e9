#include "unflushed.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace cordon {
namespace {

// The layouts below are fixed by each library's ABI, since inline functions in old programs depend on them.

struct PutArea {
  Address begin = 0;
  Address next = 0;
  Address end = 0;
};

// How glibc's FILE begins.
struct CFile {
  std::uint32_t flags = 0;
  std::array<Address, 3> get_area{};
  PutArea put_area;
  Address buffer_begin = 0;
  Address buffer_end = 0;
};
constexpr std::uint32_t file_magic = 0xfbad;  // in the upper half of the flags

// How libstdc++'s std::streambuf begins.
struct StreamBuffer {
  Address virtual_table = 0;
  std::array<Address, 3> get_area{};
  PutArea put_area;
};

// In std::ostream: its virtual table pointer, then std::ios_base (216 bytes), the tied stream and the fill character.
constexpr Address stream_buffer_offset = 8 + 216 + 8 + 8;

// A program that names a library's variable gets a copy of it, and the library then uses that copy.
std::optional<Address> find_runtime_variable(const AddressSpace& space, const std::string& name) {
  std::optional<Address> found;
  for (const CodeMapping& mapping : space.code) {
    Module* module = mapping.module.get();
    if (module == nullptr || !(mapping.is_program || module->is_c_runtime() || module->is_cpp_runtime())) continue;
    const auto address = module->variable(name);
    if (address && (mapping.is_program || !found)) found = mapping.bias + *address;
  }
  return found;
}

std::string pending_text(const PutArea& area, const ProcessMemory& memory) {
  if (area.begin == 0 || area.begin >= area.next || area.next > area.end) return {};
  return memory.read_range(area.next - std::min<Address>(area.next - area.begin, most_unflushed_bytes), area.next);
}

std::string c_stdout_text(const AddressSpace& space, ProcessMemory& memory) {
  const auto address = find_runtime_variable(space, "_IO_2_1_stdout_");
  const auto file = address ? memory.read<CFile>(*address) : std::nullopt;
  if (!file || file->flags >> 16 != file_magic || file->put_area.begin < file->buffer_begin) return {};
  // A line-buffered file sets the end of its put area to the beginning, to see every character.
  return pending_text({file->put_area.begin, file->put_area.next, file->buffer_end}, memory);
}

std::optional<Address> buffer_of(const std::string& stream, const AddressSpace& space, ProcessMemory& memory) {
  const auto address = find_runtime_variable(space, stream);
  return address ? memory.read<Address>(*address + stream_buffer_offset) : std::nullopt;
}

std::string buffer_text(std::optional<Address> address, ProcessMemory& memory) {
  const auto buffer = address ? memory.read<StreamBuffer>(*address) : std::nullopt;
  if (!buffer || !memory.read<Address>(buffer->virtual_table)) return {};
  return pending_text(buffer->put_area, memory);
}

std::string tail(std::string text) {
  text.erase(0, text.size() - std::min(text.size(), most_unflushed_bytes));
  return text;
}

}  // namespace

UnflushedOutput read_stream_buffers(const AddressSpace& space, ProcessMemory& memory) {
  const auto out = buffer_of("_ZSt4cout", space, memory);
  const auto err = buffer_of("_ZSt4cerr", space, memory);
  const auto log = buffer_of("_ZSt4clog", space, memory);
  std::string err_text;
  if (err != out) err_text += buffer_text(err, memory);
  if (log != out && log != err) err_text += buffer_text(log, memory);
  return {tail(c_stdout_text(space, memory) + buffer_text(out, memory)), tail(std::move(err_text))};
}

}  // namespace cordon
