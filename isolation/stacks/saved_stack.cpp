#include "saved_stack.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "isolation/descriptor.hpp"

namespace cordon {
namespace {

constexpr Address most_stack_bytes = 64 << 10;
constexpr Address bytes_at_pointer = 512;
constexpr int most_pointers_followed = 3;
constexpr std::size_t most_saved_pages = 512;

// Reading a page loads it, which a test of mincore or userfaultfd would notice. So this allows only the private pages
// that are loaded already, and those of programs and libraries.
class QuietPages {
 public:
  QuietPages(pid_t process, const std::vector<Mapping>& mappings)
      : mappings_(mappings), page_map_(open(fmt::format("/proc/{}/pagemap", process).c_str(), O_RDONLY | O_CLOEXEC)) {
    for (const Mapping& mapping : mappings) {
      if (mapping.is_code && mapping.has_file()) code_files_.insert(mapping.file_id);
    }
  }

  // Null unless the page at this address may be read.
  const Mapping* mapping_at(Address address) {
    const auto found = std::ranges::upper_bound(mappings_, address, {}, &Mapping::end);
    if (found == mappings_.end() || !found->holds(address) || !found->is_readable || found->is_shared) return nullptr;
    const auto [known, is_new] = is_quiet_.try_emplace(address / page_size_);
    if (is_new) known->second = code_files_.contains(found->file_id) || is_present(known->first);
    return known->second ? &*found : nullptr;
  }

 private:
  [[nodiscard]] bool is_present(Address page) const {
    std::uint64_t entry = 0;
    return pread(page_map_.get(), &entry, sizeof entry, static_cast<off_t>(page * sizeof entry)) > 0 &&
           entry >> 63 != 0;
  }

  const std::vector<Mapping>& mappings_;
  Descriptor page_map_;
  Address page_size_ = static_cast<Address>(getpagesize());
  std::unordered_set<std::string> code_files_;
  std::unordered_map<Address, bool> is_quiet_;  // by page
};

}  // namespace

void SavedStack::copy_reachable_memory() {
  QuietPages pages(process, mappings);
  std::unordered_set<Address> seen;
  std::vector<Address> targets;
  const auto add = [&](Address word) {
    if (pages.mapping_at(word) != nullptr && seen.insert(word / 64).second) targets.push_back(word);
  };
  const auto scan = [&](Address begin, Address size) {
    std::array<Address, 8> words{};
    for (Address address = begin - begin % sizeof words; address < begin + size; address += sizeof words) {
      const Mapping* const mapping = memory.pages_tried() < most_saved_pages ? pages.mapping_at(address) : nullptr;
      // The unwinder reads the code at a return address, but that holds no pointers.
      if (mapping != nullptr && memory.copy(address, std::as_writable_bytes(std::span(words))) && !mapping->is_code)
        std::ranges::for_each(words, add);
    }
  };
  std::ranges::for_each(registers.general, add);
  const Address top = registers.stack_pointer();
  if (const Mapping* const stack = pages.mapping_at(top)) scan(top, std::min(stack->end - top, most_stack_bytes));
  for (int pointers = 0; pointers < most_pointers_followed; ++pointers) {
    for (const Address target : std::exchange(targets, {})) scan(target, bytes_at_pointer);
  }
  memory.seal();
}

}  // namespace cordon
