// What the tests of several verbs share.
#pragma once

#include <fmt/format.h>

#include "isolation/environment.hpp"
#include "support/scenes.hpp"

namespace cordon::testing {

// The report that `cordon show` writes.
inline RunOutcome shown(const Workspace& workspace, const Words& words = {}) {
  return outcome_of(workspace, verb(workspace, Words{"show", "--json", "report.json"} + words));
}

// Runs the command that `cordon debug --print` prints.
inline Finished run_printed(const Workspace& workspace, const Words& words) {
  const Finished printed = verb(workspace, Words{"debug", "--print", "--debugger", "none"} + words);
  INFO(printed.err);
  REQUIRE(printed.status == 0);
  CHECK_FALSE(contains(printed.out, "\x1b"));
  return Workspace().execute({"sh", "-c", printed.out});
}

// A folder in which cordon writes files.
class Project : public Workspace {
 public:
  Finished cordon(Words words, const Words& environment = {}) const {
    words.insert(words.begin(), cordon_path());
    return execute(words, environment);
  }

  Finished succeed(const Words& words, const Words& environment = {}) const {
    Finished finished = cordon(words, environment);
    INFO(finished.out << finished.err);
    REQUIRE(finished.status == 0);
    return finished;
  }

  void refuse(const Words& words, std::string_view reason) const {
    const Finished finished = cordon(words);
    INFO(finished.err);
    CHECK(finished.status == 2);
    CHECK(contains(finished.err, reason));
  }

  void shell(const std::string& commands) const {
    const Finished finished = execute({"/bin/sh", "-ec", commands}, {"PATH=" + search_path()});
    INFO(commands << finished.out << finished.err);
    REQUIRE(finished.status == 0);
  }

  [[nodiscard]] std::string search_path() const {
    return fmt::format("{}/bin:{}:{}", path().string(), std::filesystem::path(cordon_path()).parent_path().string(),
                       Environment::of_this_process().get("PATH").value_or(""));
  }

  [[nodiscard]] std::string reproducer(const std::string& folder) const {
    return read(folder + "/README.md") + read(folder + "/reproduce.sh") + read(folder + "/cordon.toml");
  }
};

}  // namespace cordon::testing
