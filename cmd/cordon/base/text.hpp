// Turns a test's bytes, and numbers, into text that is safe and easy to read.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/facts.hpp"

namespace cordon {

// One line of valid UTF-8 that cannot drive a terminal or break XML: controls appear as \n, \x1b or \u202e.
std::string printable(std::string_view bytes);

// The same, but line breaks and tabs stay.
std::string printable_block(std::string_view bytes);

// Without their LF or CRLF.
std::vector<std::string_view> lines_of(std::string_view text);
std::string_view first_line(std::string_view text);

// Empty parts are kept.
std::vector<std::string> split(std::string_view text, std::string_view separator);

// At most `bytes` from the start, not ending inside a character.
std::string_view whole_characters(std::string_view text, std::size_t bytes);

// Printable text, cut with "..." so that it takes at most `columns` on a terminal.
std::string fitted(std::string_view text, std::size_t columns);

std::string grouped(std::size_t number);                         // "1,053"
std::string counted(std::size_t number, std::string_view noun);  // "1 frame", "9 frames"
std::string readable(Duration duration);                         // "4 ms", "1.1 s", "2 min 5 s"
std::string utc_timestamp(std::chrono::system_clock::time_point time);
double seconds_of(Duration duration);

std::string_view file_name(std::string_view path);

// Relative to `folder` where that is shorter. An empty folder changes nothing.
std::string short_path(std::string_view path, std::string_view folder);

}  // namespace cordon
