#include "frameworks/boost_test/stack.hpp"

#include <string_view>

#include "isolation/text.hpp"

namespace cordon::boost_test {
namespace {

constexpr std::string_view body = "::test_method()";

std::string_view function_of(const Frame& frame) {
  return std::string_view(frame.function).substr(0, frame.function.find(" [clone "));
}

}  // namespace

// The outermost frame decides. A case is a class with its fixture for a base, made by NAME_invoker().
Stage stage_on(const Stack& stack) {
  std::string_view invoked;
  for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
    const std::string_view function = function_of(*frame);
    const auto has = [&](std::string_view part) { return holds(function, part); };
    if (function.ends_with(body) || has("::test_method<")) return Stage::test;
    if (has("boost::unit_test::")) {
      if (function.ends_with("::setup()") || has("::setup_conditional<")) return Stage::setup;
      if (function.ends_with("::teardown()") || has("::teardown_conditional<")) return Stage::teardown;
    }
    if (!invoked.empty() && has(std::string(invoked) + "::~" + std::string(invoked) + "(")) return Stage::teardown;
    if (!invoked.empty() && has(std::string(invoked) + "::" + std::string(invoked) + "(")) return Stage::setup;
    if (const std::size_t place = function.rfind("_invoker"); place != std::string_view::npos) {
      invoked = function.substr(0, place);
      invoked.remove_prefix(invoked.rfind(':') + 1);
    }
  }
  return Stage::unknown;
}

std::string case_on(const std::vector<Stack>& stacks) {
  for (const Stack& stack : stacks) {
    for (const Frame& frame : stack.frames) {
      const std::string_view function = function_of(frame);
      if (!function.ends_with(body)) continue;
      std::string path(function.substr(0, function.size() - body.size()));
      for (std::size_t place = 0; (place = path.find("::", place)) != std::string::npos;) path.replace(place, 2, "/");
      return path;
    }
  }
  return "";
}

}  // namespace cordon::boost_test
