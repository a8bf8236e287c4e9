// Tracks fixtures during a run: which entries are blocked, which cleanups are due, and which executors must stay.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "isolation/scratch.hpp"
#include "model/entry.hpp"
#include "model/options.hpp"

namespace cordon {

// Brings back the set-up and cleanup entries that the `selected` ones need, whatever a filter said of them.
void pull_in_fixtures(std::span<Entry> entries, const std::vector<bool>& selected);

class FixtureTracker {
 public:
  // In a sandbox or on another machine, the entries that a fixture joins take turns on one executor.
  struct SharedExecutor {
    Sandbox sandbox;
    std::optional<std::size_t> holder;  // where that executor waits between turns; see ExecutorPool
    std::string folder;
  };

  // Adds a lock to those entries. Throws UsageError when only some of them are sandboxed.
  FixtureTracker(std::span<Entry> entries, const RunOptions& options);

  // Null for an entry that shares no executor.
  SharedExecutor* executor_of(std::size_t entry);
  [[nodiscard]] std::optional<std::size_t> holder_of(std::size_t entry) const;

  // The holders of shared executors that are in no sandbox.
  [[nodiscard]] std::vector<std::size_t> open_holders() const;

  // Why the entry cannot run, if a set-up that it needs has gone wrong.
  [[nodiscard]] std::optional<std::string> blocker_of(std::size_t entry) const;
  // Whether it cleans up after something that has begun, and so runs even when the run is stopping.
  [[nodiscard]] bool is_due_cleanup(std::size_t entry) const;

  // Returns the TMPDIR that the entry shares with the others of its fixtures, if it has any.
  std::optional<std::string> begin(std::size_t entry);
  // `holder` names an executor that holds what the set-up entry left running.
  void hold(std::size_t entry, std::size_t holder);
  // The holder's executor is gone, and with it what its fixtures had set up.
  void lose(std::size_t holder);
  [[nodiscard]] bool has_lost_fixture(std::size_t entry) const;
  // Returns the holders that may now go.
  std::vector<std::size_t> end(std::size_t entry, bool went_wrong);

 private:
  struct Fixture {
    std::size_t members_left = 0;
    bool begun = false;
    bool is_lost = false;
    std::optional<std::size_t> failed_setup;
    std::string group;  // fixtures that share an entry share a folder
  };
  struct Group {
    std::size_t members_left = 0;
    std::unique_ptr<TemporaryFolder> folder;
    std::optional<SharedExecutor> shared;
    const Entry* first = nullptr;
  };

  [[nodiscard]] const std::string& group_of(const std::string& fixture) const;
  void share_executor(Entry& entry, const std::string& fixture, const RunOptions& options);

  std::span<const Entry> entries_;
  std::map<std::string, Fixture> fixtures_;
  std::map<std::string, Group> groups_;
  std::multimap<std::size_t, std::size_t> holders_;  // by entry
};

}  // namespace cordon
