// Built with AddressSanitizer, whose leak check cannot run under a tracer.
#include <gtest/gtest.h>

#include "faults.hpp"

[[gnu::noinline]] void forget_blocks() {
  for (int block = 0; block < 20; ++block) *new volatile char[99] = 0;
}

TEST(Asan, Clean) { delete new int; }
TEST(Asan, Fails) { FAIL() << "an ordinary failure"; }
TEST(Asan, Leaks) { forget_blocks(); }
TEST(Asan, Segv) { store_at_zero(); }
TEST(Asan, FreesTwice) { release_twice(); }
TEST(Asan, Aborts) { std::abort(); }
TEST(Asan, Exits) { quit_early(); }
TEST(Hang, InBody) { block_for_ever(); }
