// Faults that only a sanitizer notices.
#pragma once

#include <unistd.h>

#include <climits>
#include <cstdio>

#include "faults.hpp"

[[gnu::noinline]] inline void forget_blocks() {
  for (int block = 0; block < 20; ++block) *new volatile char[99] = 0;
}

[[gnu::noinline]] inline int* make_cell() { return new int; }
[[gnu::noinline]] inline void drop_cell(int* cell) { delete cell; }

[[gnu::noinline]] inline int use_after_free() {
  int* const cell = make_cell();
  drop_cell(cell);
  return *cell;
}

[[gnu::noinline]] inline int overflow(int step = 1) { return INT_MAX + step; }

inline void imitate_reports() {
  std::fprintf(stderr,
               "sum.c:3:5: runtime error: signed integer overflow\n"
               "==%d==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010\n"
               "    #0 0x4f5e6a in main sum.c:9\n    #1 0x7f00 in _start (/bin/sum+0x41)\n\n"
               "SUMMARY: AddressSanitizer: heap-use-after-free sum.c:9 in main\n",
               getpid());
}
