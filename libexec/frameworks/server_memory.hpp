// Reads the standard library's containers in a fork server's memory, and plans edits to them. It knows the layouts of
// libstdc++ and libc++. Nothing that it reads is trusted.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isolation/program_image.hpp"
#include "isolation/stacks/process_memory.hpp"
#include "preload/case_fork_messages.hpp"

namespace cordon {

inline constexpr Address word_size = sizeof(Address);
inline constexpr Address vector_size = 3 * word_size;
// Where a node of a std::set or a std::map has its value.
inline constexpr Address node_value = 4 * word_size;

enum class StandardLibrary : std::uint8_t { gnu, llvm };
StandardLibrary standard_library_of(const ProgramImage& image);

class ServerMemory : public ProcessMemory {
 public:
  ServerMemory(pid_t server, StandardLibrary library) : ProcessMemory(server), library_(library) {}

  [[nodiscard]] Address string_size() const { return (library_ == StandardLibrary::gnu ? 4 : 3) * word_size; }

  // Zero if it cannot be read.
  Address word(Address address) { return read<Address>(address).value_or(0); }
  // Ended by a zero byte.
  std::optional<std::string> text(Address address);
  // Where a std::string has its bytes.
  Address bytes_of(Address string);
  std::optional<std::string> string(Address address);
  // The size of a std::vector's contents, in bytes. Zero if it does not look like one.
  Address vector_bytes(Address vector);
  std::vector<Address> words_of(Address vector);
  // The address of the std::string, if the vector holds just that one.
  std::optional<Address> sole_string(Address vector, std::string_view wanted);
  // Of a std::set or a std::map, in no order. Empty if it does not look like one.
  std::vector<Address> nodes_of(Address tree);

 private:
  StandardLibrary library_;
};

// The edits for one child.
class Edits {
 public:
  using Span = journal::Edit::Span;

  Edits(journal::CaseFork& plan, StandardLibrary library) : plan_(plan), library_(library) { plan.edit_count = 0; }

  [[nodiscard]] bool fit() const { return fit_; }
  [[nodiscard]] std::uint32_t count() const { return plan_.edit_count; }

  void set_bytes(Span span, Address address, std::string_view bytes);
  template <typename Number>
  void set(Span span, Address address, Number number) {
    set_bytes(span, address, {reinterpret_cast<const char*>(&number), sizeof number});
  }
  // Leaves one element in a vector of words, which begins at `first`.
  void narrow_vector(Span span, Address vector, Address first, Address element);
  // Leaves one node in a std::set or a std::map.
  void narrow_tree(Span span, Address tree, Address node);

 private:
  journal::CaseFork& plan_;
  StandardLibrary library_;
  bool fit_ = true;
};

}  // namespace cordon
