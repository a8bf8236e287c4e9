// Guesses from its name what a function does with the objects that it is given, or what an enumerator is for.
// No I/O.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/frames.hpp"

namespace cordon::exploring {

struct Meaning {
  bool creates = false;      // its result is new
  bool looks_up = false;     // its result belongs to someone else
  bool navigates = false;    // its result is its argument, a neighbour or an owner, and not a part
  bool initialises = false;  // it fills a struct, or starts the library
  bool adds = false;         // it puts one object into another
  bool shares = false;       // it keeps a pointer into its argument
  bool removes = false;      // it may destroy parts of its argument
  bool releases = false;     // its argument must not be used again
  bool waits = false;        // it may block by design
};

// `subject` is the name of the type that it might release: free_list(List*) does, but free_items(List*) does not.
Meaning meaning_of(std::string_view name, std::string_view subject);

// Whether the last enumerator of an enumeration, with this name, is likely to be no value of its own.
bool counts_the_others(std::string_view enumerator);

// Whether the name, in any style of case, has one of these words.
bool has_word(std::string_view name, Phrases words);

}  // namespace cordon::exploring
