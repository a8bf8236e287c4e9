#include "settings.hpp"

Settings Settings::parse(std::string_view text) {
  Settings settings;
  for (int number = 1; !text.empty(); ++number) {
    const auto end = text.find('\n');
    const auto line = text.substr(0, end);
    if (const auto equals = line.find('='); equals != std::string_view::npos) {
      settings.entries_[std::string(line.substr(0, equals))] = {number, std::string(line.substr(equals + 1))};
    }
    text.remove_prefix(end + 1);
  }
  return settings;
}

std::string Settings::value_of(const std::string& key) const {
  const Entry* entry = find(key);
  return entry != nullptr ? entry->value : "";
}

int Settings::line_of(const std::string& key) const { return find(key)->line; }

const Settings::Entry* Settings::find(const std::string& key) const {
  const auto found = entries_.find(key);
  return found != entries_.end() ? &found->second : nullptr;
}
