#include "isolation/stacks/fold.hpp"

#include <numeric>
#include <random>

#include "support/catch.hpp"

namespace cordon {
namespace {

using Addresses = std::vector<std::uint64_t>;
using Runs = std::vector<FrameRun>;

// Cycles of random lengths and counts, from so few addresses that they also meet by chance.
Addresses random_stack(std::mt19937& random) {
  Addresses stack;
  for (auto parts = random() % 40; parts > 0; --parts) {
    Addresses cycle(1 + random() % (random() % 4 == 0 ? 80 : 4));
    for (auto& address : cycle) address = random() % 5;
    for (auto repeats = 1 + random() % 6; repeats > 0; --repeats) stack.insert(stack.end(), cycle.begin(), cycle.end());
  }
  return stack;
}

// Omitted frames are taken from the stack itself, so only their number is checked.
Addresses unfold(const Runs& runs, const Addresses& stack) {
  Addresses unfolded;
  for (const FrameRun& run : runs) {
    for (std::size_t i = 0; i < run.length * run.repeats; ++i) unfolded.push_back(stack.at(run.first + i % run.length));
    for (std::size_t i = 0; i < run.omitted_after; ++i) unfolded.push_back(stack.at(unfolded.size()));
  }
  return unfolded;
}

TEST_CASE("recursion folds into its shortest cycle") {
  CHECK(fold_stack(Addresses{}).empty());
  CHECK(fold_stack(Addresses{7, 7}) == Runs{{0, 1, 1}, {1, 1, 1}});
  CHECK(fold_stack(Addresses{1, 7, 7, 7, 7, 7, 7, 2}) == Runs{{0, 1, 1}, {1, 1, 6}, {7, 1, 1}});
  CHECK(fold_stack(Addresses{1, 2, 1, 2, 1, 2, 1}) == Runs{{0, 2, 3}, {6, 1, 1}});
  CHECK(fold_stack(Addresses{1, 1, 1, 2, 1, 1, 1, 2, 1, 1, 1, 2}) == Runs{{0, 4, 3}});
}

TEST_CASE("a cycle of any length up to the limit folds") {
  for (std::size_t length = 1; length <= longest_cycle; ++length) {
    Addresses stack{1000};
    for (std::size_t i = 0; i < length * 200; ++i) stack.push_back(i % length);
    stack.push_back(2000);
    CHECK(fold_stack(stack) == Runs{{0, 1, 1}, {1, length, 200}, {stack.size() - 1, 1, 1}});
  }
}

TEST_CASE("a deep stack without cycles keeps both ends") {
  Addresses stack(1000);
  std::iota(stack.begin(), stack.end(), 0);
  const Runs runs = fold_stack(stack);
  REQUIRE(runs.size() == innermost_frames_kept + outermost_frames_kept);
  CHECK(runs[innermost_frames_kept - 1].omitted_after == stack.size() - runs.size());
  CHECK(runs.back().first == 999);
}

TEST_CASE("any stack folds to a bounded one that unfolds to the original") {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    CAPTURE(round);
    const Addresses stack = random_stack(random);
    const Runs runs = fold_stack(stack);
    REQUIRE(unfold(runs, stack) == stack);
    std::size_t shown = 0;
    for (const FrameRun& run : runs) shown += run.length;
    CHECK(shown < innermost_frames_kept + outermost_frames_kept + 2 * longest_cycle);
    if (!runs.empty()) CHECK(runs.back().end() == stack.size());
  }
}

}  // namespace
}  // namespace cordon
