// For hooks that give a framework the flags which `main` may have kept from it.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "preload/hooks.hpp"
#include "preload/preload.hpp"

namespace cordon::hooks {

// What follows the Mode in the input file: words that each end in a zero byte.
inline std::span<char> input_words() {
  static const std::span<std::byte> input = map_file(preload::shared->settings.hook_input.data());
  return std::span(reinterpret_cast<char*>(input.data()), input.size()).subspan(sizeof(Mode));
}

inline char* next_word(char* word) { return word + strlen(word) + 1; }

// A command line, and after it the words from `added` up to an empty one.
struct AddedArguments {
  int count;
  char** words;

  AddedArguments(int given_count, char** given, char* added) : count(std::max(given_count, 1)) {
    std::size_t size = static_cast<std::size_t>(count) + 1;
    for (char* word = added; *word != '\0'; word = next_word(word)) ++size;
    words = static_cast<char**>(calloc(size, sizeof(char*)));
    words[0] = program_invocation_name;
    std::copy_n(given, given_count, words);
    for (; *added != '\0'; added = next_word(added)) words[count++] = added;
  }
  AddedArguments(const AddedArguments&) = delete;
  AddedArguments& operator=(const AddedArguments&) = delete;
  ~AddedArguments() { free(static_cast<void*>(words)); }
};

}  // namespace cordon::hooks
