// Text for the user's shell.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace cordon {

// What any POSIX shell reads back as that one word, and what cannot drive a terminal.
std::string shell_word(std::string_view word);
std::string shell_line(std::span<const std::string> words);

}  // namespace cordon
