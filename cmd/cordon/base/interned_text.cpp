#include "base/interned_text.hpp"

#include <unordered_set>

namespace cordon {

InternedText::InternedText(const std::string& text) {
  static std::unordered_set<std::string> all;
  if (!text.empty()) text_ = &*all.insert(text).first;
}

const std::string& InternedText::str() const {
  static const std::string none;
  return text_ != nullptr ? *text_ : none;
}

}  // namespace cordon
