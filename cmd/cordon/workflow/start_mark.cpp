#include "workflow/start_mark.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "history/lookup.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

fs::path start_mark_in(const fs::path& state_folder) { return state_folder / fmt::format("{}-starting", store_name); }

// The history that --state-dir names; else the one that `resume` would find, and those of the trees and configurations
// named.
std::vector<StoreChoice> stores_meant_by(std::span<const std::string> words) {
  words = {words.begin(), std::ranges::find(words, "--")};
  if (std::ranges::count(words, "--no-history") > 0) return {};
  std::vector<StoreChoice> near{StoreChoice()};
  std::vector<StoreChoice> named;
  std::string_view before;
  for (const std::string& word : words) {
    const fs::path path = word.substr(word.starts_with("--") ? word.find('=') + 1 : 0);
    if (before == "--state-dir" || word.starts_with("--state-dir=")) named = {{path}};
    near.push_back({(path.extension() == ".toml" ? path.parent_path() : path) / state_folder_name});
    before = word;
  }
  return named.empty() ? near : named;
}

}  // namespace

std::vector<fs::path> mark_start(std::span<const std::string> words) {
  std::vector<fs::path> marked;
  for (const StoreChoice& choice : stores_meant_by(words)) {
    const std::optional<fs::path> folder = find_state_folder(choice);
    if (folder && add_start_mark(*folder)) marked.push_back(*folder);
  }
  return marked;
}

bool add_start_mark(const fs::path& state_folder) {
  const Descriptor mark(open(start_mark_in(state_folder).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  return static_cast<bool>(mark);
}

void remove_start_marks(const std::vector<fs::path>& state_folders) {
  for (const fs::path& folder : state_folders) unlink(start_mark_in(folder).c_str());
}

bool has_start_mark(const fs::path& state_folder) { return access(start_mark_in(state_folder).c_str(), F_OK) == 0; }

}  // namespace cordon
