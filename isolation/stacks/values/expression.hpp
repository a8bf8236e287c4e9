// Evaluates DWARF's expressions, which say where a variable is or how to compute it.
#pragma once

#include <elfutils/libdw.h>

#include <functional>
#include <optional>
#include <span>

#include "../machine.hpp"
#include "object.hpp"

namespace cordon {

// What an expression may ask of its frame. Whatever is not known makes its result unknown too.
struct FrameFacts {
  Registers registers;
  const MemoryView& memory;
  Address bias = 0;
  std::optional<Address> caller_stack;
  std::optional<Address> frame_base;
  std::function<std::optional<std::uint64_t>(std::uint64_t number)> register_on_entry;
};

struct Expression {
  Dwarf_Attribute attribute{};
  std::span<const Dwarf_Op> operations;

  // The one that holds at this address, which is the file's own. Nothing if there is none.
  static std::optional<Expression> of(Dwarf_Die die, unsigned name, std::uint64_t address);
  // The register, if that is all that it names.
  [[nodiscard]] std::optional<std::uint64_t> register_number() const;
  // The address in the file, if that is all that it names.
  [[nodiscard]] std::optional<std::uint64_t> static_address() const;
};

// The object has no type yet.
Object evaluate_location(const Expression& expression, const FrameFacts& frame);
// For an expression that gives a number, or names a register that holds one.
std::optional<std::uint64_t> evaluate_number(const Expression& expression, const FrameFacts& frame);

// An object that is not in memory. With no bytes, it was optimised out.
Object object_of_bytes(std::span<const std::byte> bytes);

}  // namespace cordon
