// What a run is made of: programs, each with its rules and its place among the others.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/filter.hpp"
#include "model/policy.hpp"

namespace cordon {

// For the cases that the filter selects. Later overrides win.
struct Override {
  Filter filter;
  PolicyChange change;
  std::string place;  // in cordon.toml, if it is written there
};

// A CTest entry whose arguments seem to select one case of a program that other entries share. If the program
// lists that case, the entry runs it and joins the program's suite; if not, it runs as it was written.
struct DiscoveredCase {
  std::string suite;
  std::vector<std::string> arguments;  // without those that select
  std::string name;                    // the framework's own
};

struct Fixtures {
  std::vector<std::string> sets_up;
  std::vector<std::string> needs;
  std::vector<std::string> cleans_up;

  [[nodiscard]] std::vector<std::string> all() const {
    std::vector<std::string> names = sets_up;
    names.insert(names.end(), needs.begin(), needs.end());
    names.insert(names.end(), cleans_up.begin(), cleans_up.end());
    return names;
  }
};

// Habits of the runner that an entry was written for, such as ctest, on which its tests may depend.
struct RunnerRules {
  std::string_view runner;                    // its name, for messages
  bool may_be_built_during_run = false;       // by an earlier entry, so it is listed only when its turn comes
  bool keeps_order_with_one_job = false;      // entries then start in the order of their declaration
  bool runs_as_one_case_if_unlisted = false;  // a listing that fails is then no fault
  bool keeps_own_timeout = false;             // --timeout and the default of cordon.toml do not replace it
  bool keeps_own_wrapper = false;             // --wrapper goes before it, and does not replace it
  bool defaults_to_one_job = false;           // if every entry of the run does
};

struct Entry {
  enum class State : std::uint8_t {
    runs,
    disabled,   // skipped
    filtered,   // by an unmet `requires`, or by a ctest option such as -R
    unusable,   // unresolved, with cause `spawn`
    elsewhere,  // left to another run, and so in no report
  };

  std::string suite;
  std::string name;  // of its case, when it is one case
  Program program;
  Policy policy;
  std::vector<Override> overrides;
  std::vector<std::string> tags;  // of all its cases
  State state = State::runs;
  std::string reason;              // for any other state
  bool lacks_requirement = false;  // that is why it is filtered

  RunnerRules rules;
  std::vector<std::size_t> after;  // entries that end first, whatever their results
  // These end first too, but it does not depend on them: it may run in another shard, or again for a second opinion.
  std::vector<std::size_t> queues_behind;
  Fixtures fixtures;
  bool serves_others = false;  // it sets up or cleans up for selected entries, so no filter applies to it
  double cost = 0;             // the highest start first
  std::optional<DiscoveredCase> discovered;
  bool names_its_case = false;                   // its case is reported as `name`, not by the framework's name
  std::vector<std::string> written_environment;  // its changes, before the caller's variables went into them
  std::string writes_resource_spec;              // the path, if it does
  bool runs_if_left_over = false;  // it is filtered, unless the history shows that an interrupted run did not pass it
  // If set, is called when the entry's turn comes, since earlier ones may make its program or its files.
  // It may complete the program, or make the entry unusable.
  std::function<void(Entry&)> on_turn;
  // A command that prepares the environment and then becomes its arguments. It goes before any wrapper, and a debugger.
  std::vector<std::string> prelude;

  void make_unusable(std::string why) {
    state = State::unusable;
    reason = std::move(why);
  }
  [[nodiscard]] bool has_fixtures() const {
    return !fixtures.sets_up.empty() || !fixtures.needs.empty() || !fixtures.cleans_up.empty();
  }
  [[nodiscard]] bool may_be_built_by_earlier_entry() const { return !after.empty() || rules.may_be_built_during_run; }
  [[nodiscard]] const std::string& reported_suite() const { return discovered ? discovered->suite : suite; }
  // With the overrides that select the entry as a whole.
  [[nodiscard]] Policy overall_policy() const {
    Policy overall = policy;
    for (const Override& rule : overrides) {
      if (rule.filter.selects({suite, name, tags}) || rule.filter.selects({reported_suite(), name, tags}))
        rule.change.apply_to(overall);
    }
    return overall;
  }
};

}  // namespace cordon
