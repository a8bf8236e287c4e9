// Notes on a framework's objects, kept outside the heap, where a test may count blocks or look for leaks.
#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>

namespace cordon::hooks {

template <typename Value>
class AddressMap {
 public:
  // Call it first. Only the pages that come to be used take memory.
  bool reserve() {
    const long memory = syscall(SYS_mmap, nullptr, capacity * sizeof(Entry), PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1L, 0L);
    entries_ = reinterpret_cast<Entry*>(memory);
    return memory != -1;
  }

  // A new value is all zeros.
  Value& operator[](const void* address) {
    Entry& entry = entry_for(address);
    if (entry.address == nullptr && ++size_ == capacity) abort();
    entry.address = address;
    return entry.value;
  }

  // Null if it is not there.
  const Value* find(const void* address) const {
    const Entry& entry = entry_for(address);
    return entry.address != nullptr ? &entry.value : nullptr;
  }

 private:
  static constexpr std::size_t capacity = std::size_t{1} << 20;

  struct Entry {
    const void* address;
    Value value;
  };

  // Neighbouring objects get neighbouring entries, so few pages are touched.
  Entry& entry_for(const void* address) const {
    for (std::uintptr_t place = reinterpret_cast<std::uintptr_t>(address) / 32;; ++place) {
      Entry& entry = entries_[place % capacity];
      if (entry.address == address || entry.address == nullptr) return entry;
    }
  }

  Entry* entries_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace cordon::hooks
