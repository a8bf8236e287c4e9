#include "base/spooled_text.hpp"

#include <random>
#include <vector>

#include "support/catch.hpp"

namespace cordon {
namespace {

TEST_CASE("spooled texts read back as they were written, whichever others are dropped") {
  std::mt19937 random(1);
  std::vector<std::pair<SpooledText, std::string>> kept;
  for (int round = 0; round < 1500; ++round) {
    const std::string bytes =
        std::to_string(round) + std::string(random() % (round % 3 == 0 ? 100'000 : 100), '\0') + ".";
    kept.emplace_back(bytes, bytes);
    if (random() % 4 == 0) kept.push_back(kept[random() % kept.size()]);
    if (random() % 2 == 0) kept[random() % kept.size()] = {};
  }
  std::size_t total = 0;
  for (const auto& [text, bytes] : kept) {
    total += text.size();
    REQUIRE((text.read() == bytes));
  }
  CHECK(total > 15'000'000);  // much more than stays in memory
}

}  // namespace
}  // namespace cordon
