#include "frameworks/framework.hpp"

#include <algorithm>
#include <array>

namespace cordon {

#define FRAMEWORK(id, ...) const Framework& id##_adapter();
#include "protocol/frameworks.def"
#undef FRAMEWORK

std::span<const Framework* const> frameworks() {
  static const std::array adapters{
#define FRAMEWORK(id, ...) &id##_adapter(),
#include "protocol/frameworks.def"
#undef FRAMEWORK
  };
  return adapters;
}

std::string_view Framework::name() const {
  return all_frameworks.at(static_cast<std::size_t>(std::ranges::find(frameworks(), this) - frameworks().begin())).name;
}

const Framework* framework_named(std::string_view name) {
  for (const Framework* framework : frameworks()) {
    if (framework->name() == name) return framework;
  }
  return nullptr;
}

void Throw::explain(Failure& failure) const {
  if (frames.empty() || !failure.stacks.empty()) return;
  failure.stacks.push_back({type + " thrown", frames, type});
  if (failure.text.find(type) == std::string::npos) failure.text += "\nits type: " + type;
}

}  // namespace cordon
