// GoogleTest's build with Abseil wants an RE2 that takes Abseil's strings, which Debian 12's does not. This stands in.
#pragma once

#include <absl/strings/string_view.h>

#include <regex>
#include <string>

class RE2 {
 public:
  explicit RE2(absl::string_view pattern) : pattern_(pattern), regex_(pattern_) {}
  const std::string& pattern() const { return pattern_; }
  static bool FullMatch(absl::string_view text, const RE2& re) {
    return std::regex_match(std::string(text), re.regex_);
  }
  static bool PartialMatch(absl::string_view text, const RE2& re) {
    return std::regex_search(std::string(text), re.regex_);
  }

 private:
  std::string pattern_;
  std::regex regex_;
};
