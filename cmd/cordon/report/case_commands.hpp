// The commands that run or debug a case again, for the console and the reports. Each is quoted for the shell.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cordon {

// The part of a run's command line that says where its tests are and how each case runs.
struct RunWords {
  std::vector<std::string> paths;  // none if they are unknown, as in a merge
  std::vector<std::string> options;
  std::vector<std::string> program_arguments;
};

struct CaseCommands {
  RunWords run;
  std::string folder;  // where the run was started, unless that is the current folder
  std::string debug;   // `cordon debug`, with the options that lead it to the history; empty without one

  // `cordon run` for just these cases.
  [[nodiscard]] std::string rerun(const std::string& suite, std::span<const std::string> names) const;
  [[nodiscard]] std::string debug_case(const std::string& suite, std::string name) const;
  // Empty without a history, since only that knows a bucket.
  [[nodiscard]] std::string debug_bucket(std::string_view id) const;
};

}  // namespace cordon
