// Reads "key=value" lines. It has three bugs, left in for cordon to show.
#pragma once

#include <map>
#include <string>
#include <string_view>

class Settings {
 public:
  static Settings parse(std::string_view text);

  // Empty if the key is absent.
  [[nodiscard]] std::string value_of(const std::string& key) const;
  // Counts from 1; 0 if the key is absent.
  [[nodiscard]] int line_of(const std::string& key) const;

 private:
  struct Entry {
    int line = 0;
    std::string value;
  };

  [[nodiscard]] const Entry* find(const std::string& key) const;

  std::map<std::string, Entry> entries_;
};
