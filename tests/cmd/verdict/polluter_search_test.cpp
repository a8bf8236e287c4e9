#include "verdict/polluter_search.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "support/catch.hpp"

namespace cordon {
namespace {

TEST_CASE("the search gives the smaller of two causes, and copes with a case that cleans up") {
  std::mt19937 random(1);
  CaseSet all(200);
  std::iota(all.begin(), all.end(), 0);
  for (std::size_t round = 0; round < 60; ++round) {
    CaseSet drawn = all;
    std::shuffle(drawn.begin(), drawn.end(), random);
    const auto take = [&](std::size_t count) {
      CaseSet some(drawn.end() - static_cast<std::ptrdiff_t>(count), drawn.end());
      drawn.resize(drawn.size() - count);
      std::ranges::sort(some);
      return some;
    };
    const CaseSet small = take(1 + round % 3);
    const CaseSet large = take(4);
    CaseSet found = smallest_breaking_set(all, [&](const CaseSet& cases) {
      return std::ranges::includes(cases, small) || std::ranges::includes(cases, large);
    });
    std::ranges::sort(found);
    CHECK(found == small);

    const CaseSet roles = take(3);  // a polluter, a cleaner and a polluter
    const auto is_polluted = [&](const CaseSet& cases) {
      const auto last = std::find_first_of(cases.rbegin(), cases.rend(), roles.begin(), roles.end());
      return last != cases.rend() && *last != roles[1];
    };
    found = smallest_breaking_set(all, is_polluted);
    CHECK((found.size() == 1 && is_polluted(found)));
  }
}

}  // namespace
}  // namespace cordon
