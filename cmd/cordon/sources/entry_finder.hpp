// Which entry a case of a report came from. No I/O.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string_view>

#include "model/entry.hpp"

namespace cordon {

class EntryFinder {
 public:
  explicit EntryFinder(std::span<const Entry> entries) {
    for (std::size_t index = 0; index < entries.size(); ++index) {
      suites_[entries[index].reported_suite()].emplace(entries[index].name, index);
    }
  }

  // Entries share a suite only when the names of their cases start with their own.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view suite, std::string_view name) const {
    const auto members = suites_.find(suite);
    if (members == suites_.end()) return std::nullopt;
    if (members->second.size() == 1) return members->second.begin()->second;
    for (std::size_t end = name.size(); end != std::string_view::npos; end = name.rfind('/')) {
      name = name.substr(0, end);
      if (const auto found = members->second.find(name); found != members->second.end()) return found->second;
    }
    return std::nullopt;
  }

 private:
  std::map<std::string_view, std::map<std::string_view, std::size_t>> suites_;
};

}  // namespace cordon
