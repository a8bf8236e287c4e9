#include "process_memory.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <bit>

namespace cordon {
namespace {

bool read_remote(pid_t thread, Address address, void* into, std::size_t size) {
  const iovec local{into, size};
  const iovec remote{std::bit_cast<void*>(address), size};
  return process_vm_readv(thread, &local, 1, &remote, 1, 0) == static_cast<ssize_t>(size);
}

}  // namespace

std::string ProcessMemory::read_range(Address begin, Address end) const {
  std::string bytes(end - begin, '\0');
  if (!read_remote(thread_, begin, bytes.data(), bytes.size())) return {};
  return bytes;
}

bool ProcessMemory::copy(Address address, std::span<std::byte> into) {
  while (!into.empty()) {
    const std::size_t within = address % page_size;
    const Page* page = page_at(address - within);
    if (page == nullptr) return false;
    const std::size_t size = std::min(into.size(), page_size - within);
    std::copy_n(page->data() + within, size, into.data());
    into = into.subspan(size);
    address += size;
  }
  return true;
}

const ProcessMemory::Page* ProcessMemory::page_at(Address start) {
  const auto [entry, is_new] = pages_.try_emplace(start);
  if (is_new && !is_sealed_) {
    auto page = std::make_unique<Page>();
    if (read_remote(thread_, start, page->data(), page_size)) entry->second = std::move(page);
  }
  return entry->second.get();
}

}  // namespace cordon
