// One table of a TOML file, read key by key. A mistake is a UsageError that gives its line.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/usage_error.hpp"
#include "protocol/facts.hpp"

namespace cordon {

class Section {
 public:
  static Section parse(const std::filesystem::path& file);

  // Each gives nothing when the key is absent, and marks the key as known.
  std::optional<std::string> text(std::string_view key);
  std::optional<bool> flag(std::string_view key);
  std::optional<std::uint32_t> number(std::string_view key, std::uint32_t least, std::uint32_t most);
  std::optional<Duration> duration(std::string_view key);
  // A string or a number, for `reader`.
  std::optional<std::uint64_t> size(std::string_view key, std::uint64_t (*reader)(std::string_view));
  // An array of strings; a lone string is one too.
  std::optional<std::vector<std::string>> texts(std::string_view key);
  // An array whose items are strings, for the shell, or arrays of words.
  std::vector<std::vector<std::string>> commands(std::string_view key);
  std::optional<Section> section(std::string_view key);
  std::vector<Section> sections(std::string_view key);

  [[nodiscard]] bool holds_text(std::string_view key) const;
  [[nodiscard]] bool holds_flag(std::string_view key) const;
  [[nodiscard]] std::vector<std::string> keys() const;

  // Call it once every known key has been asked for.
  void refuse_unknown_keys() const;
  // Such as "cordon.toml:12": the key's line, or the table's if the key is absent.
  [[nodiscard]] std::string place_of(std::string_view key) const;
  [[noreturn]] void refuse(std::string_view key, std::string_view why) const;
  // Runs `read`, and adds the key's line to a UsageError from it.
  auto at_key(std::string_view key, auto read) const {
    try {
      return read();
    } catch (const UsageError& error) {
      refuse(key, error.what());
    }
  }

 private:
  struct Table;
  explicit Section(std::shared_ptr<Table> table) : table_(std::move(table)) {}

  std::shared_ptr<Table> table_;
};

}  // namespace cordon
