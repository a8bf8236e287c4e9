#include "frameworks/capped_text.hpp"

#include <fmt/format.h>

#include <random>

#include "support/catch.hpp"

namespace cordon {
namespace {

TEST_CASE("capped text keeps its head and tail, and counts the rest") {
  CappedText text(6);
  text.append("abcdef");
  CHECK(text.take() == "abcdef");
  text.append("abcdefg");
  CHECK(text.take() == "abc\n[cordon: 1 bytes omitted]\nefg");
  CHECK(text.take().empty());
}

TEST_CASE("what is kept does not depend on how the text arrived") {
  std::mt19937 random(1);
  for (std::size_t limit = 0; limit < 100; ++limit) {
    CappedText text(limit);
    std::string whole;
    while (whole.size() < 1000) {
      const std::string piece(random() % 50, static_cast<char>(random()));
      text.append(piece);
      whole += piece;
    }
    const std::size_t omitted = whole.size() - limit;
    REQUIRE(text.take() == whole.replace(limit / 2, omitted, fmt::format("\n[cordon: {} bytes omitted]\n", omitted)));
  }
}

}  // namespace
}  // namespace cordon
