// libFuzzer's entry points. --target=NAME chooses the target; without it, the program lists them.
#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <map>
#include <span>

#include "fuzz/target.hpp"
#include "isolation/text.hpp"

namespace cordon::fuzz {
namespace {

using Test = std::function<void(std::string_view)>;

std::map<std::string, Test>& targets() {
  static std::map<std::string, Test> all;
  return all;
}

Test chosen_test;

std::vector<std::string_view> in_one_piece(std::string_view text) { return {text}; }

// The text itself decides the sizes, so that an input always gives the same result.
std::vector<std::string_view> in_small_pieces(std::string_view text) {
  std::vector<std::string_view> pieces;
  for (; !text.empty(); text.remove_prefix(pieces.back().size())) {
    pieces.push_back(text.substr(0, 1 + (static_cast<unsigned char>(text.front()) + text.size()) % 7));
  }
  return pieces;
}

}  // namespace

Target::Target(std::string name, Test test) { targets().emplace(std::move(name), std::move(test)); }

void require(bool holds, std::string_view property) {
  if (holds) return;
  fmt::print(stderr, "broken property: {}\n", property);
  std::abort();
}

void require_same(std::string_view one, std::string_view other, std::string_view property) {
  if (one != other) require(false, fmt::format("{}\n--- one:\n{}\n--- other:\n{}", property, one, other));
}

void require_same_in_pieces(const std::function<std::string(Cutter)>& read) {
  require_same(read(in_one_piece), read(in_small_pieces), "the result is the same however the input is cut");
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  for (std::string_view argument : std::span(*arguments, static_cast<std::size_t>(*count))) {
    if (consume_prefix(argument, "--target=")) chosen_test = targets().at(std::string(argument));
  }
  if (chosen_test) return 0;
  for (const auto& [name, test] : targets()) fmt::print("{}\n", name);
  std::exit(0);
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  chosen_test({reinterpret_cast<const char*>(bytes), size});
  return 0;
}

}  // namespace cordon::fuzz
