// Commits the faults that its arguments name. Built with each sanitizer of each compiler.
#include <pthread.h>

#include <cstring>

#include "sanitized_faults.hpp"

// Eight bytes share a few slots of the sanitizer's, so the use of a neighbour could push the first write out.
long shared_count = 0;

void* add_one(void* /*unused*/) {
  ++shared_count;
  return nullptr;
}

// A pipe would order the two in the sanitizer's eyes.
void race() {
  static int has_added = 0;
  pthread_t thread{};
  pthread_create(
      &thread, nullptr,
      [](void*) {
        add_one(nullptr);
        __atomic_store_n(&has_added, 1, __ATOMIC_RELAXED);
        return static_cast<void*>(nullptr);
      },
      nullptr);
  while (__atomic_load_n(&has_added, __ATOMIC_RELAXED) == 0) sched_yield();
  add_one(nullptr);
  pthread_join(thread, nullptr);
}

void branch_on_garbage() {
  if (*make_cell() == 7) std::puts("seven");
}

void flood() {
  for (int line = 0; line < 3000; ++line) std::fprintf(stderr, "%0200d\n", line);
}

int main(int count, char** words) {
  for (int index = 1; index < count; ++index) {
    const auto is = [&](const char* name) { return std::strcmp(words[index], name) == 0; };
    if (is("leak")) forget_blocks();
    if (is("use-after-free")) use_after_free();
    if (is("overflow")) overflow();
    if (is("race")) race();
    if (is("garbage")) branch_on_garbage();
    if (is("flood")) flood();
    if (is("imitate")) imitate_reports();
    if (is("abort")) std::abort();
  }
}
