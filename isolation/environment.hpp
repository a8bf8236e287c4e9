// The variables that a process starts with.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cordon {

class Environment {
 public:
  static Environment of_this_process();
  // A minimal environment that is the same on every machine.
  static Environment fixed();

  // NAME=value sets, NAME unsets.
  void apply(std::string_view change);
  void apply(std::span<const std::string> changes);

  [[nodiscard]] std::optional<std::string> get(std::string_view name) const;
  // The change that brings the variable back to what it is now.
  [[nodiscard]] std::string restorer(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> entries() const;

  // The file that a shell in `directory` would run for this word; the word itself if it finds none.
  [[nodiscard]] std::string find_program(const std::string& word, const std::string& directory) const;

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace cordon
