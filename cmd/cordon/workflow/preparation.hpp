// From the command line to the entries and options of a run.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "history/json_columns.hpp"
#include "isolation/limits/cgroup.hpp"
#include "sources/loader.hpp"
#include "workflow/arguments.hpp"

namespace cordon {

struct Preparation {
  std::vector<Entry> entries;
  RunOptions options;
  std::shared_ptr<DelegatedCgroup> cgroup;  // for the limits, while the run lasts; may be null
  std::vector<LoadedSource> sources;
  std::vector<Override> overrides;  // of every cordon.toml
  std::vector<std::filesystem::path> config_files;
  std::vector<std::string> ignored_variables;
  std::chrono::system_clock::time_point began = std::chrono::system_clock::now();  // before any was read
  std::optional<std::size_t> focus;  // the entry that holds Arguments::focus
  std::filesystem::path state_folder;
  std::shared_ptr<Database> store;  // open for writing, or null
  std::vector<bool> uses_fixtures;  // by entry: it needs one, and has a case selected
  std::optional<RunRecord> resumed;
  std::optional<Descriptor> claim;  // on its run in the store
};

// The first step of prepare(), in loading.cpp: reads the sources and applies the command line to their entries.
// Builds first if asked to, but starts no test program. Throws UsageError.
Preparation load_tests(const Arguments& arguments);

// Every step that comes before a run. It may list some programs. Throws UsageError, and Interrupted.
Preparation prepare(const Arguments& arguments);

// For RunResult::why_empty.
std::string why_nothing_is_selected(const Arguments& arguments, const Preparation& preparation);

}  // namespace cordon
