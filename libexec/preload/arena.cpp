#include "preload/arena.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

namespace cordon::hooks {

Arena::~Arena() {
  for (const Blocks& blocks : {data_, code_}) {
    for (const Block* block = blocks.latest; block != nullptr;) {
      const Block head = *block;
      syscall(SYS_munmap, block, head.size);
      block = head.earlier;
    }
  }
}

void* Arena::take(Blocks& blocks, std::size_t size) {
  constexpr std::size_t smallest_block = std::size_t{1} << 16;
  size += -size % sizeof(Block);
  if (blocks.latest == nullptr || blocks.used + size > blocks.latest->size) {
    const std::size_t block_size = std::max(size + sizeof(Block), smallest_block);
    const long memory =
        syscall(SYS_mmap, nullptr, block_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1L, 0L);
    if (memory == -1) abort();
    blocks = {std::construct_at(reinterpret_cast<Block*>(memory), Block{blocks.latest, block_size}), sizeof(Block)};
  }
  blocks.used += size;
  return reinterpret_cast<char*>(blocks.latest) + blocks.used - size;
}

}  // namespace cordon::hooks
