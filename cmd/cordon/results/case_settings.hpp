// All that a case's result depends on besides files: its command, folder and environment, and cordon's own settings.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "isolation/environment.hpp"
#include "model/options.hpp"
#include "results/entry_results.hpp"

namespace cordon {

class CaseSettings {
 public:
  // `ignored` are globs for the names of variables, besides the usual ones.
  CaseSettings(const RunOptions& options, std::span<const std::string> ignored,
               std::span<const std::filesystem::path> config_files);

  // A packed list of inputs, each named so that "changed" can follow. `is_unit` if the cases run all or none.
  [[nodiscard]] std::string of(const Entry& entry, const Selection& selection, const Policy& policy,
                               bool is_unit) const;
  // One more, for the program of an entry that comes before it.
  [[nodiscard]] std::string command_of(const Program& program) const;

 private:
  Environment environment_ = Environment::of_this_process();
  std::string of_run_;
  std::string of_environment_;
  std::string configuration_;
  std::uint32_t shuffle_seed_;
};

}  // namespace cordon
