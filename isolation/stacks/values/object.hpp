// Where a value of some type is: in the process's memory, or in pieces from registers and constants.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "../process_memory.hpp"
#include "value.hpp"

namespace cordon {

struct MemoryView {
  std::function<bool(Address, std::span<std::byte>)> copy;
  Gap when_missing = Gap::unreadable;
};

inline MemoryView view_of(ProcessMemory& memory) {
  return {[&memory](Address address, std::span<std::byte> into) { return memory.copy(address, into); },
          memory.is_sealed() ? Gap::not_read : Gap::unreadable};
}

// A byte that is missing was optimised out.
using Pieces = std::vector<std::optional<std::byte>>;

struct Object {
  const Type* type = nullptr;
  Address address = 0;                   // or its offset in the pieces
  std::shared_ptr<const Pieces> pieces;  // null for an object in memory

  [[nodiscard]] Object part(const Type& part_type, std::uint64_t offset) const {
    return {&part_type, address + offset, pieces};
  }
  [[nodiscard]] Object part(const Type::Member& member) const { return part(*member.type, member.bit_offset / 8); }

  // Why a `copy` has failed.
  [[nodiscard]] Gap gap(const MemoryView& memory) const { return pieces ? Gap::optimised_out : memory.when_missing; }

  bool copy(const MemoryView& memory, std::span<std::byte> into, std::uint64_t offset = 0) const {
    if (!pieces) return memory.copy(address + offset, into);
    for (std::byte& byte : into) {
      const std::uint64_t index = address + offset++;
      if (index >= pieces->size() || !(*pieces)[index]) return false;
      byte = *(*pieces)[index];
    }
    return true;
  }

  // An unsigned number of at most eight bytes.
  [[nodiscard]] std::optional<std::uint64_t> number(const MemoryView& memory, std::uint64_t offset,
                                                    std::uint64_t size) const {
    std::uint64_t result = 0;
    if (size > sizeof result || !copy(memory, std::as_writable_bytes(std::span(&result, 1)).first(size), offset))
      return std::nullopt;
    return result;
  }
  [[nodiscard]] std::optional<std::uint64_t> number(const MemoryView& memory) const {
    return number(memory, 0, type->size);
  }
};

}  // namespace cordon
