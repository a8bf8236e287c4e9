// The command line of `run`, `list` and `doctor`, parsed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/options.hpp"
#include "model/policy.hpp"
#include "report/reports.hpp"
#include "sources/test_source.hpp"

namespace cordon {

struct Arguments {
  enum class Verb : std::uint8_t { run, list, doctor };
  // Restricts a run to the entry that holds one case, and optionally to the entries of its fixtures.
  struct Focus {
    std::string suite;
    std::string name;
    bool with_fixtures = false;
  };

  Verb verb = Verb::run;
  std::vector<std::string> words;  // as they were typed
  std::vector<std::string> paths;
  std::vector<std::string> program_arguments;
  std::vector<std::string> wrapper;
  std::string framework;
  std::string gtest_output;                 // the value of a --gtest_output that was among `program_arguments`
  std::vector<std::string> kept_variables;  // "NAME=value", or "NAME" if it is not set
  std::optional<std::string> directory;
  std::optional<std::size_t> jobs;
  PolicyChange policy;
  bool has_filter = false;
  bool uses_history = false;
  bool only_failed = false;
  bool only_changed = false;
  bool records_inputs = false;  // even without `only_changed`
  std::string state_folder;
  bool serial_cases = false;
  bool cleans_environment = false;
  SourceOptions sources;
  std::string preset;
  std::string presets_file;
  std::string junit_in_tree;
  std::optional<std::uint32_t> schedule_seed;  // counts only in a shuffled run
  std::optional<bool> may_be_empty;
  bool may_be_empty_by_preset = false;  // loses to CTEST_NO_TESTS_ACTION
  std::optional<Focus> focus;
  ShardMark shard;
  std::string timings;
  std::optional<Duration> node_timeout;
  std::optional<std::int64_t> resumed_run;
  std::vector<std::filesystem::path> start_marks;  // to remove once the run is stored
  RunOptions run;
  ReportOptions reports;
};

}  // namespace cordon
