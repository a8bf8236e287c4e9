// What a run knows of one entry and its cases.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/policy.hpp"
#include "model/result.hpp"
#include "verdict/retry_policy.hpp"

namespace cordon {

struct CaseRecord {
  CaseResult result;
  // The parts of id(). A run may hold 200,000 records, so the listed name is kept only where the result's differs.
  std::string selector;
  std::uint32_t match = 0;
  std::uint32_t matches = 1;
  Thin<std::optional<std::string>> listed_name;

  const Policy* policy = nullptr;
  AttemptTally tally;
  Availability availability = Availability::runnable;
  bool concluded = false;  // its result is final, and has been announced
  // In a self-listing program: the case that stands for the program itself, or one that the filter leaves out.
  bool hidden = false;
  ThinVector<CaseResult> reported;  // the cases that it ran by itself

  [[nodiscard]] CaseId id() const { return {listed_name->value_or(result.name), selector, match, matches}; }
  void rename(std::string name) {
    if (name == result.name) return;
    if (!*listed_name) listed_name.edit() = result.name;
    result.name = std::move(name);
  }
  // Whether it may fail, and the run still pass.
  [[nodiscard]] bool is_tolerated() const { return policy->quarantine || policy->expects_failure; }
};

// Which of an entry's cases belong to this run.
struct Selection {
  Recognised recognised;
  std::vector<CaseRecord> cases;
  std::vector<CaseResult> unselected;  // by the filter; the store keeps them only when none is selected
  bool whole_program = true;           // no case that the program runs by default has been left out
  bool is_partial = false;             // some of its cases are left to another run
  std::size_t unchanged = 0;           // how many of those --changed has left out

  // Such a program names its cases only as it runs them. Case 0 stands for the program itself.
  [[nodiscard]] bool is_self_listing() const { return recognised.result == Recognised::Result::self_listing; }
};

struct EntryResults : Selection {
  bool listed = false;
  bool started = false;
  bool went_wrong = false;
  bool was_cut_short = false;  // in some attempt, by the run's end or the loss of an executor
  std::size_t filtered_out = 0;
  std::size_t runnable = 0;  // selected and not disabled
  std::size_t concluded = 0;
  // For the marks by which `resume` tells that an entry has run in full.
  bool has_provisional = false;
  bool is_marked_whole = false;
  bool is_marked_with_size = false;
};

}  // namespace cordon
