#include "generate/explore/meaning.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "generate/code/source_text.hpp"
#include "isolation/text.hpp"

namespace cordon::exploring {
namespace {

// "sdsfree" counts as "sds" and "free".
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words =
      name.empty() ? std::vector<std::string>() : split(snake_case(with_acronyms_apart(std::string(name))), "_");
  for (const std::string_view ending : {"free", "destroy", "release", "close", "create", "new", "dup", "init"}) {
    if (words.size() != 1 || words[0].size() <= ending.size() || !words[0].ends_with(ending)) continue;
    words[0].resize(words[0].size() - ending.size());
    words.emplace_back(ending);
  }
  return words;
}

bool is_releasing_word(const std::string& word) {
  return is_any(word, {"cleanup", "close",    "dealloc",  "deallocate", "decref", "deinit",    "del",      "delete",
                       "destroy", "destruct", "dispose",  "done",       "dtor",   "fini",      "finalize", "finish",
                       "free",    "release",  "shutdown", "teardown",   "term",   "terminate", "uninit",   "unref"});
}

}  // namespace

bool has_word(std::string_view name, Phrases words) {
  return std::ranges::any_of(words_of(name), [&](const std::string& word) { return is_any(word, words); });
}

bool counts_the_others(std::string_view enumerator) {
  return has_word(enumerator, {"count", "end", "last", "max", "num", "total"}) ||
         (has_word(enumerator, {"number"}) && has_word(enumerator, {"of"}));
}

Meaning meaning_of(std::string_view name, std::string_view subject) {
  const std::vector<std::string> words = words_of(name);
  const auto release = std::ranges::find_if(words, is_releasing_word);
  const auto names_subject = [&](const std::string& word) {
    return holds(lower_case(subject), word) || is_any(word, {"ex", "handle", "object", "v2"});
  };
  Meaning meaning;
  meaning.adds = has_word(name, {"add", "adopt", "append", "attach", "enqueue", "insert", "link", "prepend", "push",
                                 "put", "register", "replace", "set"});
  // set_new() creates, but insert_new_child() adds.
  meaning.creates =
      has_word(meaning.adds ? words.back() : name, {"alloc", "allocate", "build", "clone", "copy", "create", "dup",
                                                    "duplicate", "make", "malloc", "new", "open", "prepare"});
  meaning.navigates = has_word(
      name, {"as", "cast", "context", "document", "next", "owner", "parent", "prev", "previous", "sibling", "to"});
  meaning.looks_up = !meaning.creates && has_word(name, {"current", "default", "find", "get", "global", "instance",
                                                         "lookup", "shared", "singleton"});
  meaning.initialises = has_word(name, {"init", "initialise", "initialize", "setup"});
  meaning.shares = has_word(name, {"alias", "reference", "wrap"});
  meaning.releases = release != words.end() && std::all_of(release + 1, words.end(), names_subject);
  meaning.removes = release != words.end() || name == "operator=" ||
                    has_word(name, {"assign", "clear",  "compact", "copy",  "dequeue",  "detach", "drop",    "erase",
                                    "load",   "merge",  "move",    "parse", "pop",      "remove", "replace", "reset",
                                    "resize", "shrink", "swap",    "take",  "truncate", "unlink"});
  meaning.waits = has_word(name, {"acquire", "await", "blocking", "forever", "listen", "lock", "poll", "receive",
                                  "recv", "serve", "sleep", "wait"}) &&
                  !has_word(name, {"try"});
  return meaning;
}

}  // namespace cordon::exploring
