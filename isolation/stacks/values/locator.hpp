// Finds the variables of a stopped thread's frames.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "../unwinder.hpp"
#include "expression.hpp"
#include "variable_table.hpp"

namespace cordon {

struct LocatedVariable {
  const DeclaredVariable* declared = nullptr;
  Object object;
};

// All that it is given must outlive it.
class Locator {
 public:
  Locator(const AddressSpace& space, const CallChain& chain, ProcessMemory& memory);

  [[nodiscard]] const MemoryView& memory() const { return view_; }
  // `frame` counts the chain's addresses, and `inlined` the functions at that address, both from the innermost.
  [[nodiscard]] std::vector<LocatedVariable> variables_in(std::size_t frame, std::size_t inlined) const;

 private:
  // A frame whose code has debug information.
  struct DescribedFrame {
    std::size_t index;
    const FrameState& state;
    const CodeMapping& code;
    std::uint64_t address;  // the file's own
    Dwarf_Die function;
  };

  [[nodiscard]] std::optional<DescribedFrame> described(std::size_t index) const;
  [[nodiscard]] FrameFacts facts_of(const DescribedFrame& frame, int callers_asked) const;
  [[nodiscard]] std::optional<std::uint64_t> register_on_entry(const DescribedFrame& callee, std::uint64_t number,
                                                               int callers_asked) const;
  static bool has_whole_frame(const DescribedFrame& frame);

  const AddressSpace& space_;
  const CallChain& chain_;
  ProcessMemory& memory_;
  MemoryView view_;
};

}  // namespace cordon
