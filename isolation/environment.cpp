#include "isolation/environment.hpp"

#include <unistd.h>

#include <filesystem>
#include <sstream>

namespace cordon {

Environment Environment::of_this_process() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.apply(*entry);
  return environment;
}

Environment Environment::fixed() {
  Environment environment;
  environment.values_ = {
      {"LANG", "C.UTF-8"}, {"LC_ALL", "C.UTF-8"}, {"PATH", "/usr/local/bin:/usr/bin:/bin"}, {"TZ", "UTC"}};
  return environment;
}

void Environment::apply(std::string_view change) {
  const std::size_t equals = change.find('=');
  std::string name(change.substr(0, equals));
  if (equals == std::string_view::npos) {
    values_.erase(name);
  } else {
    values_[std::move(name)] = change.substr(equals + 1);
  }
}

void Environment::apply(std::span<const std::string> changes) {
  for (const std::string& change : changes) apply(change);
}

std::optional<std::string> Environment::get(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::string Environment::restorer(std::string_view name) const {
  const auto value = get(name);
  return std::string(name) + (value ? "=" + *value : "");
}

std::vector<std::string> Environment::entries() const {
  std::vector<std::string> entries;
  entries.reserve(values_.size());
  for (const auto& [name, value] : values_) entries.emplace_back(name).append("=").append(value);
  return entries;
}

std::string Environment::find_program(const std::string& word, const std::string& directory) const {
  const std::filesystem::path base = directory;
  if (word.find('/') != std::string::npos) return base / word;
  std::istringstream folders(get("PATH").value_or("/usr/bin:/bin"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path candidate = base / folder / word;
    std::error_code error;
    if (is_regular_file(candidate, error) && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return word;
}

}  // namespace cordon
