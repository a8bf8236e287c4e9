#include "saved_stack.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace cordon {
namespace {

constexpr Address most_stack_bytes = 64 << 10;
constexpr Address bytes_at_pointer = 512;
constexpr int most_pointers_followed = 3;
constexpr std::size_t most_saved_pages = 512;

// Linux maps nothing below the first, and nothing above the second unless it is asked to.
bool may_be_pointer(Address word) { return word >= 0x10000 && word < Address{1} << 48; }

}  // namespace

void SavedStack::copy_reachable_memory() {
  std::unordered_set<Address> seen;
  std::vector<Address> targets;
  const auto add = [&](Address word) {
    if (may_be_pointer(word) && space.code_at(word) == nullptr && seen.insert(word / 64).second)
      targets.push_back(word);
  };
  const auto scan = [&](Address begin, Address size) {
    for (Address address = begin & ~Address{7}; address < begin + size && memory.pages_tried() < most_saved_pages;
         address += 8) {
      const std::optional<Address> word = memory.read<Address>(address);
      if (!word) return;
      add(*word);
    }
  };
  if (!chain.states.empty()) {
    const Registers& innermost = chain.states.begin()->second.registers;
    std::ranges::for_each(innermost.general, add);
    const Address top = chain.states.rbegin()->second.registers.stack_pointer();
    scan(innermost.stack_pointer(), std::min(top - innermost.stack_pointer(), most_stack_bytes));
  }
  for (int pointers = 0; pointers < most_pointers_followed; ++pointers) {
    for (const Address target : std::exchange(targets, {})) scan(target, bytes_at_pointer);
  }
  memory.seal();
}

}  // namespace cordon
