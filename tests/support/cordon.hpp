// Runs the built cordon, and reads its JSON report.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "protocol/facts.hpp"
#include "support/command.hpp"

namespace cordon::testing {

// The one that was built with the tests, unless CORDON_UNDER_TEST names another, such as a release's.
std::string cordon_path();
// A program that cordon_subject built.
std::string subject(const std::string& name);

struct ReportedCase {
  std::string name;
  std::string status;
  std::string verdict;  // status, cause and stage, as in "unresolved crash test", or just "passed"
  std::string message;
  std::string out;
  std::string err;
  std::vector<Stack> stacks;
  Words attempts;  // the status of each that counts, when there were several
  Words checks;    // the kind and the status of each other attempt, as in "bare failed"
  Words leaked;    // their commands
  // Every key. A string stands as it is, any other value as JSON.
  std::map<std::string, std::string> keys;

  // Empty when absent.
  [[nodiscard]] std::string operator[](const std::string& key) const;
  // Whether a stack has a frame in a function of this name, with a file and line.
  [[nodiscard]] bool has_frame(std::string_view function) const;
};

struct ReportedSuite {
  std::string name;
  std::string status;
  std::string framework;
  std::vector<ReportedCase> cases;
};

using Verdicts = std::map<std::string, std::string>;

struct RunOutcome : Finished {
  std::vector<ReportedSuite> suites;

  // The first case of that name in any suite. Throws when there is none.
  [[nodiscard]] const ReportedCase& operator[](const std::string& name) const;
  [[nodiscard]] Verdicts verdicts() const;
};

// `cordon run --json report.json ARGUMENTS...`
Words cordon_command(const Words& arguments);
// Takes report.json from the workspace, if it was written.
RunOutcome outcome_of(const Workspace& workspace, Finished finished);

RunOutcome run_cordon(const Workspace& workspace, const Words& arguments, const Words& environment = {});
RunOutcome run_cordon(const Words& arguments, const Words& environment = {});

}  // namespace cordon::testing
