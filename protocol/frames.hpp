// Whose code a stack frame is in, and what to call it.
#pragma once

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/facts.hpp"

namespace cordon {

// Without return type, parameters, template arguments and the numbers of lambdas, which differ between an inlined
// function and a called one: "void a::b<int>(char)::{lambda()#2}::operator()() const" is "a::b::{lambda}::operator()".
std::string plain_name(std::string_view function);

// For each frame, whether it belongs to a test framework, the C or C++ runtime or a sanitizer.
std::vector<bool> scaffolding_frames(std::span<const Frame> frames);

// The same, for hiding frames in a report. If that would hide all frames, it hides none.
std::vector<bool> foreign_frames(std::span<const Frame> frames);

// Whether the code is installed with the system, and so is not the user's.
bool is_installed(const Frame& frame);

// For each frame, whether it is the project's own: it has a source line, and is neither scaffolding nor installed.
std::vector<bool> own_frames(std::span<const Frame> frames);

// These two take a plain name. An entry point is a test's body, `main`, or a lambda in either.
bool is_entry_point(std::string_view name);
// A body that its framework named with a counter or a line number.
bool is_numbered_test(std::string_view name);

inline bool is_word_byte(char byte) { return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_'; }

// Where the word first stands whole in the line; else npos.
std::size_t find_word(std::string_view line, std::string_view word);

using Phrases = std::initializer_list<std::string_view>;

inline bool is_any(std::string_view text, Phrases phrases) { return std::ranges::find(phrases, text) != phrases.end(); }

inline bool starts_with_any(std::string_view text, Phrases phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view one) { return text.starts_with(one); });
}

inline bool contains_any(std::string_view text, Phrases phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view one) { return text.find(one) != std::string_view::npos; });
}

}  // namespace cordon
