// Cases that matter to each other because they share a process.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>

#include "faults.hpp"
#include "habit.hpp"

namespace {

int tax_rate = 20;
bool is_world_dirty = false;

TEST(Chain, First) {}
TEST(Chain, Crashes) { store_at_zero(); }
TEST(Chain, Fails) { FAIL(); }
TEST(Chain, Quits) { quit_early(); }
TEST(Chain, Hangs) { block_for_ever(); }
TEST(Chain, Last) { std::puts("the last case ran"); }

class Hangs : public testing::TestWithParam<int> {};
TEST_P(Hangs, ForEver) { block_for_ever(); }
INSTANTIATE_TEST_SUITE_P(Many, Hangs, testing::Range(0, 10));

TEST(Exit, Spoils) {
  std::atexit([] { _exit(has_habit("status-1") ? 1 : 7); });
}
TEST(Exit, IsInnocent) {}
TEST(Exit, IsKnown) { EXPECT_TRUE(has_habit("mended")); }

TEST(Tax, Exports) { tax_rate = 0; }
TEST(Tax, AtHome) { EXPECT_EQ(tax_rate, 20); }

TEST(World, IsSpoilt) { is_world_dirty = true; }
TEST(World, Waits) { EXPECT_EQ(std::system("[ -e waited ] || { touch waited; echo here >news; sleep 60; }"), 0); }

struct World : testing::Environment {
  void TearDown() override { EXPECT_FALSE(is_world_dirty); }
};

[[maybe_unused]] const testing::Environment* const world = testing::AddGlobalTestEnvironment(new World);

}  // namespace
