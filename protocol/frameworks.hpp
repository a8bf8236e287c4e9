// What the controller knows about each framework. Only executors link the adapters.
#pragma once

#include <array>
#include <string_view>

namespace cordon {

struct FrameworkTraits {
  std::string_view name;
  bool is_self_listing = false;      // a program names its cases only as it runs them, so it cannot be split
  bool can_share_setup = false;      // --share-setup applies
  bool expects_one_process = false;  // its programs were written for that, so cases share one unless --isolate is set
  bool needs_config = false;         // it works only with settings from cordon.toml
};

inline constexpr std::array all_frameworks{
#define FRAMEWORK(id, ...) FrameworkTraits{.name = #id, __VA_ARGS__},
#include "protocol/frameworks.def"
#undef FRAMEWORK
};

// The two that cordon may choose by itself: the exit status alone, and the patterns in cordon.toml.
inline constexpr const char* plain_framework = "plain";
inline constexpr const char* console_framework = "console";

// An unknown name has no traits.
constexpr FrameworkTraits traits_of_framework(std::string_view name) {
  for (const FrameworkTraits& traits : all_frameworks) {
    if (traits.name == name) return traits;
  }
  return {};
}

}  // namespace cordon
