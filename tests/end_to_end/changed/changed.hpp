// What the tests of --changed share.
#pragma once

#include <nlohmann/json.hpp>

#include "support/runs.hpp"

namespace cordon::testing {

struct ChangedRun : RunOutcome {
  std::size_t unchanged = 0;

  // The names of the cases that ran, sorted.
  [[nodiscard]] std::string ran() const {
    std::string names;
    for (const auto& [name, verdict] : verdicts()) names += (names.empty() ? "" : " ") + name;
    return names;
  }
};

inline ChangedRun with_unchanged(const Workspace& workspace, const Finished& finished) {
  INFO(finished.out << finished.err);
  if (contains(finished.out + finished.err, "inputs cannot be recorded here")) skip("the kernel cannot record inputs");
  const std::size_t unchanged = nlohmann::json::parse(workspace.read("report.json")).at("unchanged");
  return {outcome_of(workspace, finished), unchanged};
}

inline ChangedRun run_changed(const Workspace& workspace, const Words& arguments = {}, const Words& environment = {}) {
  return with_unchanged(workspace, workspace.execute(cordon_command(Words{"--changed"} + arguments), environment));
}

// A cordon.toml with a case for each shell command.
inline void write_commands(const Workspace& workspace, const std::map<std::string, std::string>& commands,
                           std::string config = "") {
  for (const auto& [name, command] : commands)
    config += fmt::format("\n[[program]]\nname = '{}'\npath = '/bin/sh'\nargs = ['-c', '''{}''']", name, command);
  workspace.write("cordon.toml", config);
}

inline void shell(const Workspace& workspace, const std::string& command) {
  const Finished finished = workspace.execute({"sh", "-ec", command});
  INFO(command << '\n' << finished.err);
  REQUIRE(finished.status == 0);
}

}  // namespace cordon::testing
