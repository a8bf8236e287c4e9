// Asks the Meson that configured a tree how it would run each test.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "sources/meson/options.hpp"

namespace cordon::meson {

// The script in listing.cpp explains the keys.
struct TestRecord {
  std::map<std::string, std::vector<std::string>, std::less<>> fields;

  [[nodiscard]] bool has(std::string_view key) const { return fields.contains(key); }
  // Both are empty if the key is absent.
  [[nodiscard]] std::vector<std::string> list(std::string_view key) const;
  [[nodiscard]] std::string value(std::string_view key) const;
};

// In the order in which `meson test` starts them. Builds nothing and writes nothing. Throws UsageError.
std::vector<TestRecord> list_tests(const std::filesystem::path& tree, const MesonOptions& options);

}  // namespace cordon::meson
