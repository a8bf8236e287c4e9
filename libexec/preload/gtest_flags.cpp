#include "preload/gtest_flags.hpp"

#include "preload/detour.hpp"
#include "preload/journal.hpp"

namespace cordon::preload {
namespace {

namespace symbol = journal::gtest_symbol;

// An absl::Flag ends with its value. What comes before that differs from one release to the next.
std::byte* abseil_value(const char* name, std::size_t value_size) {
  const std::span<std::byte> flag = hooks::find_symbol(name);
  return flag.size() > value_size ? flag.data() + flag.size() - value_size : nullptr;
}

}  // namespace

void* gtest_unit_test() {
  auto* const instance = hooks::address_of<void*()>(symbol::instance);
  return instance != nullptr ? instance() : nullptr;
}

String* gtest_filter_flag() {
  if (auto* const plain = hooks::address_of<String>(symbol::filter)) return plain;
  const auto first_value = reinterpret_cast<std::uint64_t>(abseil_value(symbol::abseil_filter, 4 * sizeof(void*)));
  if (first_value == 0) return nullptr;
  // Since 2024, the word before it points at the current value, and has two marks in its low bits. Until then it was
  // an unlocked mutex, which is zero.
  const std::uint64_t current_value = reinterpret_cast<const std::uint64_t*>(first_value)[-1] & ~std::uint64_t{3};
  return reinterpret_cast<String*>(current_value != 0 ? current_value : first_value);
}

bool* gtest_shuffle_flag() {
  auto* const plain = hooks::address_of<bool>(symbol::shuffle);
  return plain != nullptr ? plain : reinterpret_cast<bool*>(abseil_value(symbol::abseil_shuffle, sizeof(std::int64_t)));
}

// Not for Abseil, whose flag would be overwritten with its default on first use.
bool* gtest_list_flag() { return hooks::address_of<bool>(symbol::list_tests); }

}  // namespace cordon::preload
