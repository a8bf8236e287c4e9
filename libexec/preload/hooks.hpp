// For the hooks of one framework, in frameworks/NAME.cpp: which cases are to run, and how to report on them.
// That file defines `bool hook_NAME()` in this namespace. It is called before `main`, and only in a program that was
// recognised as NAME's. It puts the hooks in place. If it returns false, the program is started again without them.
#pragma once

#include <cstdint>
#include <string_view>

#include "preload/arena.hpp"
#include "preload/detour.hpp"
#include "preload/hook_messages.hpp"

namespace cordon::hooks {

struct Place {
  const char* file = nullptr;
  std::uint32_t line = 0;
};

// Without optimisation, string_view's own functions for these would bring in the C++ runtime.
inline bool has_prefix(std::string_view text, std::string_view prefix) {
  return text.size() >= prefix.size() && std::string_view(text.data(), prefix.size()) == prefix;
}
inline bool has_suffix(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && std::string_view(text.end() - suffix.size(), text.end()) == suffix;
}

// No case runs while the program is listed, so the hook should also skip shared fixtures.
bool is_listing();

// Call it for each case, in the program's order. Returns the case's index if it is to run, and otherwise `no_case`.
// Names may repeat.
std::uint32_t offer_case(std::string_view name, Place place = {}, Listed listed = Listed::runnable);

// Around each call of the run function. An exit between the two is an early one.
void begin_run();
void end_run();

// Starting the running case again does nothing. Start a group's first case before the group's set-up.
void start_case(std::uint32_t index);
// Call it for each case of a group, just before the `enter_stage` of a set-up that they share.
void await_shared_setup(std::uint32_t index);
// Gives a crash or an exit its stage. Between cases, `teardown` blames the last one and any other stage the next.
void enter_stage(Stage stage);
// An empty text is taken from what the case printed, if the adapter can do that.
void fail_case(std::uint32_t index, Cause cause, Stage stage, std::string_view text, Place place = {});
// The case has passed, unless it was failed.
void end_case(std::uint32_t index);
// Ends it too.
void skip_case(std::uint32_t index, std::string_view reason = {}, Place place = {});

}  // namespace cordon::hooks
