// From the command line to the entries and options of a run.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "history/json_columns.hpp"
#include "isolation/limits/cgroup.hpp"
#include "workflow/arguments.hpp"

namespace cordon {

struct Preparation {
  // Its entries are a copy of those from `first_entry` on, as they were read.
  struct Tree {
    std::filesystem::path folder;
    CtestTree tree;
    std::size_t first_entry = 0;
  };

  std::vector<Entry> entries;
  RunOptions options;
  std::shared_ptr<DelegatedCgroup> cgroup;  // for the limits, while the run lasts; may be null
  std::vector<Tree> trees;
  std::vector<Override> overrides;                                                 // of every cordon.toml
  std::vector<std::string> sources;                                                // the files that define the entries
  std::chrono::system_clock::time_point began = std::chrono::system_clock::now();  // before any was read
  std::optional<std::size_t> focus;  // the entry that holds Arguments::focus
  std::filesystem::path state_folder;
  std::shared_ptr<Database> store;  // open for writing, or null
  std::vector<bool> uses_fixtures;  // by entry: it needs one, and has a case selected
  std::optional<RunRecord> resumed;
  std::optional<Descriptor> claim;  // on its run in the store
};

// Builds first, if asked to. Throws UsageError, and Interrupted.
Preparation prepare(Arguments arguments);

}  // namespace cordon
