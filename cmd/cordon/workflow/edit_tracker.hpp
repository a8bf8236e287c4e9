// For `watch`: tells the user's edits from what the build, the tests and cordon itself write.
#pragma once

#include <map>
#include <set>

#include "isolation/inputs/file_states.hpp"
#include "results/changes.hpp"
#include "workflow/file_watcher.hpp"
#include "workflow/rebuild_detector.hpp"

namespace cordon {

struct Edits {
  bool of_sources = false;
  bool of_inputs = false;
  bool of_definitions = false;  // programs, and the files that define the tests

  [[nodiscard]] bool any() const { return of_sources || of_inputs || of_definitions; }
};

class EditTracker {
 public:
  void add_sources(const std::filesystem::path& folder);
  // A file or folder that cordon writes.
  void add_output(const std::filesystem::path& path);
  void add_definitions(Stamps stamps);
  // Before each round.
  void refresh() { watcher_.refresh_all(); }

  // These say what has changed during a build, and during a whole round. `changes` is that of its run, or null.
  Edits after_build();
  Edits after_round(const Changes* changes);
  // As FileWatcher::await. Any change may be to a definition.
  Edits await(std::chrono::milliseconds most);

 private:
  std::set<std::string> edited_among(std::set<std::string> edited);
  // Since it was last asked.
  std::set<std::string> changed_inputs();
  // Returns the inputs that are no longer as the run's results have them.
  std::set<std::string> follow_inputs(const Changes& changes);
  [[nodiscard]] bool is_output(std::filesystem::path path) const;
  // Whether another round should follow at once, for these.
  bool calls_for_round(std::set<std::string> paths);

  FileWatcher watcher_;
  FileStates files_;
  Stamps stamps_;
  std::map<std::pair<Use, std::string>, std::string> inputs_;  // with their states
  std::map<std::string, std::string> sources_;                 // the states of those that have ever changed
  std::set<std::string> outputs_;                              // a change to one during a round is no edit
  std::set<std::string> edited_by_user_;                       // they have changed between rounds
  std::map<std::string, int> rounds_for_;
  int rounds_in_a_row_ = 0;
};

}  // namespace cordon
