// Text that many results have in common, such as a file's name. Each value is stored once, until cordon exits.
#pragma once

#include <string>
#include <string_view>

namespace cordon {

// It stands in for a constant std::string, so it converts both ways.
class InternedText {
 public:
  InternedText() = default;
  InternedText(const std::string& text);
  InternedText(const char* text) : InternedText(std::string(text)) {}

  [[nodiscard]] const std::string& str() const;
  operator const std::string&() const { return str(); }
  operator std::string_view() const { return str(); }
  [[nodiscard]] bool empty() const { return text_ == nullptr; }
  bool operator==(std::string_view other) const { return str() == other; }

 private:
  const std::string* text_ = nullptr;
};

}  // namespace cordon
