#include "preload/gtest_flags.hpp"

#include <link.h>

#include "preload/preload.hpp"

namespace cordon::preload {
namespace {

using journal::GtestSymbol;

journal::Symbol find(GtestSymbol symbol) {
  const auto index = static_cast<std::size_t>(symbol);
  if (const journal::Symbol linked = shared->gtest.linked_symbols[index]; linked.address != 0) {
    return {_r_debug.r_map->l_addr + linked.address, linked.size};
  }
  return {reinterpret_cast<std::uint64_t>(dlsym(RTLD_DEFAULT, journal::gtest_symbols[index])), 0};
}

// An absl::Flag ends with its value. What comes before that differs from one release to the next.
std::uint64_t abseil_value(GtestSymbol symbol, std::uint64_t value_size) {
  journal::Symbol flag = find(symbol);
  Dl_info unused{};
  void* entry = nullptr;
  if (flag.address != 0 && flag.size == 0 &&
      dladdr1(reinterpret_cast<void*>(flag.address), &unused, &entry, RTLD_DL_SYMENT) != 0 && entry != nullptr) {
    flag.size = static_cast<const ElfW(Sym)*>(entry)->st_size;
  }
  return flag.size > value_size ? flag.address + flag.size - value_size : 0;
}

}  // namespace

void* gtest_unit_test() {
  using Instance = void*();
  auto* const instance = reinterpret_cast<Instance*>(find(GtestSymbol::instance).address);
  return instance != nullptr ? instance() : nullptr;
}

String* gtest_filter_flag() {
  if (const std::uint64_t plain = find(GtestSymbol::filter).address; plain != 0)
    return reinterpret_cast<String*>(plain);
  const std::uint64_t first_value = abseil_value(GtestSymbol::abseil_filter, 4 * sizeof(void*));
  if (first_value == 0) return nullptr;
  // Since 2024, the word before it points at the current value, and has two marks in its low bits. Until then it was
  // an unlocked mutex, which is zero.
  const std::uint64_t current_value = reinterpret_cast<const std::uint64_t*>(first_value)[-1] & ~std::uint64_t{3};
  return reinterpret_cast<String*>(current_value != 0 ? current_value : first_value);
}

bool* gtest_shuffle_flag() {
  const std::uint64_t plain = find(GtestSymbol::shuffle).address;
  return reinterpret_cast<bool*>(plain != 0 ? plain : abseil_value(GtestSymbol::abseil_shuffle, sizeof(std::int64_t)));
}

// Not for Abseil, whose flag would be overwritten with its default on first use.
bool* gtest_list_flag() { return reinterpret_cast<bool*>(find(GtestSymbol::list_tests).address); }

}  // namespace cordon::preload
