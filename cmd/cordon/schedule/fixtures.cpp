#include "schedule/fixtures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/usage_error.hpp"

namespace cordon {

void pull_in_fixtures(std::span<Entry> entries, const std::vector<bool>& selected) {
  std::multimap<std::string_view, std::size_t> servers;
  std::vector<std::size_t> users;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const Entry& entry = entries[index];
    for (const std::string& fixture : entry.fixtures.sets_up) servers.emplace(fixture, index);
    for (const std::string& fixture : entry.fixtures.cleans_up) servers.emplace(fixture, index);
    if (selected[index] && entry.state != Entry::State::disabled) users.push_back(index);
  }
  while (!users.empty()) {
    const Entry& user = entries[users.back()];
    users.pop_back();
    for (const std::string& fixture : user.fixtures.needs) {
      while (const auto server = servers.extract(fixture)) {
        Entry& entry = entries[server.mapped()];
        if (entry.state == Entry::State::filtered) entry.state = Entry::State::runs;
        entry.serves_others = true;
        if (entry.state != Entry::State::disabled) users.push_back(server.mapped());
      }
    }
  }
}

FixtureTracker::FixtureTracker(std::span<Entry> entries, const RunOptions& options) : entries_(entries) {
  for (const Entry& entry : entries) {
    const std::vector<std::string> names = entry.fixtures.all();
    for (const std::string& name : names) {
      ++fixtures_.try_emplace(name, Fixture{.group = name}).first->second.members_left;
      fixtures_[std::string(group_of(name))].group = std::string(group_of(names.front()));
    }
  }
  for (const auto& [name, fixture] : fixtures_) groups_[group_of(name)].members_left += fixture.members_left;
  for (Entry& entry : entries) {
    const std::vector<std::string> names = entry.fixtures.all();
    if (!names.empty() && entry.state == Entry::State::runs) share_executor(entry, names.front(), options);
  }
}

void FixtureTracker::share_executor(Entry& entry, const std::string& fixture, const RunOptions& options) {
  const Sandbox own = cordon::sandbox_of(entry.overall_policy(), options);
  const bool is_sandboxed = own.kind != Sandbox::Kind::none;
  Group& group = groups_.at(group_of(fixture));
  if (group.first == nullptr) {
    group.first = &entry;
    // On another machine, only that executor is sure to reach what the set-up has made.
    if (is_sandboxed || options.is_remote()) group.shared = {{.kind = own.kind, .keeps_state = is_sandboxed}};
  }
  if (is_sandboxed != (group.shared && group.shared->sandbox.keeps_state)) {
    throw UsageError(
        fmt::format("the fixture {} joins {} and {}, but only one of them is sandboxed, so neither could reach the "
                    "other's files and servers; give them the same sandbox setting",
                    fixture, group.first->name, entry.name));
  }
  if (group.shared) entry.policy.claims.locks.push_back("executor of the fixture " + group_of(fixture));
  if (!is_sandboxed) return;
  Sandbox& shared = group.shared->sandbox;
  const auto add = [](std::vector<std::string>& paths, const std::string& path) {
    if (std::ranges::count(paths, path) == 0) paths.push_back(path);
  };
  shared.network |= own.network;
  for (const std::string& path : own.writable) add(shared.writable, path);
  add(shared.layered, entry.program.directory);
}

FixtureTracker::SharedExecutor* FixtureTracker::executor_of(std::size_t entry) {
  if (!entries_[entry].has_fixtures()) return nullptr;
  Group& group = groups_.at(group_of(entries_[entry].fixtures.all().front()));
  if (group.shared && !group.folder) {
    group.folder = std::make_unique<TemporaryFolder>();
    group.shared->folder = group.folder->path();
    if (group.shared->sandbox.keeps_state) group.shared->sandbox.writable.push_back(canonical(group.folder->path()));
  }
  return group.shared ? &*group.shared : nullptr;
}

std::optional<std::size_t> FixtureTracker::holder_of(std::size_t entry) const {
  if (!entries_[entry].has_fixtures()) return std::nullopt;
  const Group& group = groups_.at(group_of(entries_[entry].fixtures.all().front()));
  return group.shared ? group.shared->holder : std::nullopt;
}

std::vector<std::size_t> FixtureTracker::open_holders() const {
  std::vector<std::size_t> holders;
  for (const auto& [name, group] : groups_) {
    const auto& shared = group.shared;
    if (group.members_left > 0 && shared && shared->holder && !shared->sandbox.keeps_state)
      holders.push_back(*shared->holder);
  }
  return holders;
}

const std::string& FixtureTracker::group_of(const std::string& fixture) const {
  const std::string& parent = fixtures_.at(fixture).group;
  return parent == fixture ? parent : group_of(parent);
}

std::optional<std::string> FixtureTracker::blocker_of(std::size_t entry) const {
  for (const std::string& name : entries_[entry].fixtures.needs) {
    if (const auto setup = fixtures_.at(name).failed_setup) {
      return fmt::format("{} did not set up the fixture {}", entries_[*setup].name, name);
    }
  }
  return std::nullopt;
}

bool FixtureTracker::is_due_cleanup(std::size_t entry) const {
  const std::vector<std::string>& names = entries_[entry].fixtures.cleans_up;
  return std::any_of(names.begin(), names.end(), [&](const std::string& name) { return fixtures_.at(name).begun; });
}

std::optional<std::string> FixtureTracker::begin(std::size_t entry) {
  const std::vector<std::string> names = entries_[entry].fixtures.all();
  if (names.empty()) return std::nullopt;
  for (const std::string& name : names) fixtures_.at(name).begun = true;
  std::unique_ptr<TemporaryFolder>& folder = groups_.at(group_of(names.front())).folder;
  if (!folder) folder = std::make_unique<TemporaryFolder>();
  let_tests_write(folder->path());
  return folder->path();
}

void FixtureTracker::hold(std::size_t entry, std::size_t holder) { holders_.emplace(entry, holder); }

void FixtureTracker::lose(std::size_t holder) {
  for (const auto& [entry, its_holder] : holders_) {
    for (const std::string& name : entries_[entry].fixtures.sets_up) fixtures_.at(name).is_lost |= its_holder == holder;
  }
  for (auto& [name, fixture] : fixtures_) {
    const auto& shared = groups_.at(group_of(name)).shared;
    fixture.is_lost |= fixture.begun && shared && shared->holder == holder;
  }
}

bool FixtureTracker::has_lost_fixture(std::size_t entry) const {
  return std::ranges::any_of(entries_[entry].fixtures.all(),
                             [&](const std::string& name) { return fixtures_.at(name).is_lost; });
}

std::vector<std::size_t> FixtureTracker::end(std::size_t entry, bool went_wrong) {
  std::vector<std::size_t> released;
  for (const std::string& name : entries_[entry].fixtures.sets_up) {
    if (went_wrong) fixtures_.at(name).failed_setup = entry;
  }
  for (const std::string& name : entries_[entry].fixtures.all()) {
    --fixtures_.at(name).members_left;
    Group& group = groups_.at(group_of(name));
    if (--group.members_left > 0) continue;
    group.folder.reset();
    if (group.shared && group.shared->holder) released.push_back(*group.shared->holder);
  }
  std::erase_if(holders_, [&](const auto& held) {
    const std::vector<std::string>& names = entries_[held.first].fixtures.sets_up;
    const bool is_over = std::all_of(names.begin(), names.end(),
                                     [&](const std::string& name) { return fixtures_.at(name).members_left == 0; });
    if (is_over) released.push_back(held.second);
    return is_over;
  });
  return released;
}

}  // namespace cordon
