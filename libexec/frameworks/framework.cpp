#include "frameworks/framework.hpp"

#include <array>

namespace cordon {

const Framework& catch2_framework();
const Framework& gtest_framework();
const Framework& doctest_framework();
const Framework& boost_test_framework();
const Framework& staged_framework();
const Framework& tap_framework();
const Framework& cmocka_framework();
const Framework& unity_framework();
const Framework& console_framework();
const Framework& plain_framework();

std::span<const Framework* const> frameworks() {
  static const std::array registry{
      &tap_framework(),        &staged_framework(), &gtest_framework(), &catch2_framework(),  &doctest_framework(),
      &boost_test_framework(), &cmocka_framework(), &unity_framework(), &console_framework(), &plain_framework(),
  };
  return registry;
}

const Framework* framework_named(std::string_view name) {
  for (const Framework* framework : frameworks()) {
    if (framework->name() == name) return framework;
  }
  return nullptr;
}

void Throw::explain(Failure& failure) const {
  if (frames.empty() || !failure.stacks.empty()) return;
  failure.stacks.push_back({type + " thrown", frames});
  if (failure.text.find(type) == std::string::npos) failure.text += "\nits type: " + type;
}

}  // namespace cordon
