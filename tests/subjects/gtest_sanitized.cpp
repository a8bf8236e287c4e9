// Built with AddressSanitizer, whose leak check cannot run under a tracer, and UndefinedBehaviorSanitizer.
#include <gtest/gtest.h>

#include "sanitized_faults.hpp"

TEST(Asan, Clean) { delete new int; }
TEST(Asan, Fails) { FAIL() << "an ordinary failure"; }
TEST(Asan, Leaks) { forget_blocks(); }
TEST(Asan, Segv) { store_at_zero(); }
TEST(Asan, FreesTwice) { release_twice(); }
TEST(Asan, UsesAfterFree) { use_after_free(); }
TEST(Asan, Overflows) { overflow(); }
TEST(Asan, Imitates) { imitate_reports(); }
TEST(Asan, ExpectsDeath) { EXPECT_DEATH(use_after_free(), ""); }
TEST(Asan, Aborts) { std::abort(); }
TEST(Asan, Exits) { quit_early(); }
TEST(Hang, InBody) { block_for_ever(); }
