// Makes a program say at its very end how many blocks it has not freed.
#include <cstdio>
#include <cstdlib>

static long live = 0;

void* operator new(std::size_t size) {
  ++live;
  return std::malloc(size);
}

void operator delete(void* block) noexcept {
  live -= block != nullptr ? 1 : 0;
  std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }

[[gnu::destructor]] static void report() { std::fprintf(stderr, "%ld blocks left\n", live); }
