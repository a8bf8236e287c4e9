#include "workflow/edit_tracker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/print.hpp"
#include "base/text.hpp"

namespace cordon {
namespace {

// Rounds that follow each other without a wait: for one file, and for all. Only the second holds for the user's files.
constexpr int most_rounds_for_file = 3;
constexpr int most_rounds_in_a_row = 20;

bool can_be_edited(const Input& input) {
  const auto is_below = [&](std::string_view folder) { return input.name.starts_with(folder); };
  return input.use != Use::setting && input.use != Use::written && !is_kernel_file(input.name) &&
         (!is_below("/dev/") || is_below("/dev/shm/"));
}

std::filesystem::path without_links(const std::filesystem::path& path) {
  std::error_code unreadable;
  return weakly_canonical(absolute(path), unreadable);
}

}  // namespace

void EditTracker::add_sources(const std::filesystem::path& folder) {
  if (!folder.empty()) watcher_.add_tree(without_links(folder));
}

void EditTracker::add_output(const std::filesystem::path& path) {
  if (!path.empty()) outputs_.insert(without_links(path));
}

void EditTracker::add_definitions(Stamps stamps) {
  for (const auto& [path, stamp] : stamps) {
    watcher_.add_file(without_links(path));
    // A new file there may match a glob.
    watcher_.add_entries_of(without_links(std::filesystem::absolute(path).parent_path()));
  }
  stamps_ = std::move(stamps);
  watcher_.refresh_files();
}

bool EditTracker::is_output(std::filesystem::path path) const {
  while (path.has_relative_path() && !outputs_.contains(path)) path = path.parent_path();
  return path.has_relative_path();
}

// A build in the source tree writes there too. The same bytes again are no edit, so a second build settles that.
std::set<std::string> EditTracker::edited_among(std::set<std::string> edited) {
  std::erase_if(edited, [&](const std::string& path) {
    if (is_output(path) && !edited_by_user_.contains(path)) return true;
    const std::string now = files_.of(Use::read, path);
    return std::exchange(sources_[path], now) == now;
  });
  return edited;
}

// Something that changes in every round is taken for an output, or the rounds would never end.
bool EditTracker::calls_for_round(std::set<std::string> paths) {
  if (paths.empty()) return false;
  const bool is_endless = ++rounds_in_a_row_ > most_rounds_in_a_row;
  std::erase_if(paths, [&](const std::string& path) {
    if (!is_endless && (edited_by_user_.contains(path) || ++rounds_for_[path] <= most_rounds_for_file)) return false;
    print_err("note: {} changes in every round, so only a change between rounds counts\n", printable(path));
    outputs_.insert(path);
    edited_by_user_.erase(path);
    return true;
  });
  return !paths.empty();
}

Edits EditTracker::after_build() { return {.of_sources = calls_for_round(edited_among(watcher_.take().sources))}; }

std::set<std::string> EditTracker::changed_inputs() {
  std::set<std::string> changed;
  for (auto& [input, state] : inputs_) {
    const std::string now = files_.of(input.first, input.second);
    if (std::exchange(state, now) != now) changed.insert(input.second);
  }
  return changed;
}

std::set<std::string> EditTracker::follow_inputs(const Changes& changes) {
  inputs_.clear();
  for (const Input& input : changes.all_inputs()) {
    if (input.use == Use::written) outputs_.emplace(input.name);
    if (!can_be_edited(input) || !inputs_.try_emplace({input.use, std::string(input.name)}).second) continue;
    input.use == Use::listed ? watcher_.add_entries_of(input.name) : watcher_.add_file(input.name);
  }
  watcher_.refresh_files();
  changed_inputs();

  std::set<std::string> folders_written;
  for (const std::string& path : outputs_) folders_written.insert(std::filesystem::path(path).parent_path());
  std::set<std::string> stale;
  for (const SharedList& list : changes.current_lists()) {
    for (const Input& input : unpack_inputs(list->packed)) {
      const std::string path(input.name);
      if (!can_be_edited(input) || inputs_.at({input.use, path}) == input.state) continue;
      if (input.use != Use::listed || !folders_written.contains(path)) stale.insert(path);
    }
  }
  return stale;
}

Edits EditTracker::after_round(const Changes* changes) {
  watcher_.refresh_all();
  std::set<std::string> paths = changes != nullptr ? follow_inputs(*changes) : std::set<std::string>();
  const FileWatcher::Changed changed = watcher_.await({});
  std::set<std::string> sources = edited_among(changed.sources);
  paths.merge(changed_inputs());
  std::set<std::string> definitions = changed_since(std::exchange(stamps_, {}));
  std::erase_if(paths, [&](const std::string& path) { return is_output(path); });
  for (const std::string& path : changed.files) {
    if (const mode_t mode = FileFacts::of(path).mode; !S_ISDIR(mode) && (mode & S_IXUSR) != 0 && !is_output(path))
      definitions.insert(path);
  }
  const Edits edits{!sources.empty(), !paths.empty(), !definitions.empty()};
  paths.merge(sources);
  paths.merge(definitions);
  return calls_for_round(std::move(paths)) ? edits : Edits();
}

Edits EditTracker::await(std::chrono::milliseconds most) {
  const FileWatcher::Changed changed = watcher_.await(most);
  rounds_in_a_row_ = 0;
  rounds_for_.clear();
  for (const std::string& path : changed.sources) {
    edited_by_user_.insert(path);
    sources_[path] = files_.of(Use::read, path);
  }
  return {!changed.sources.empty(), !changed_inputs().empty(), !changed.files.empty()};
}

}  // namespace cordon
