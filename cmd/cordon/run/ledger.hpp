// Keeps the results of a run, and announces each case once.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "run/attempts.hpp"
#include "run/events.hpp"
#include "suite/entry.hpp"
#include "suite/filter.hpp"

namespace cordon {

using Announce = std::function<void(const Event&)>;

class Ledger {
 public:
  struct Case {
    CaseId id;
    Availability availability = Availability::runnable;
    CaseResult result;
    AttemptTally tally;
    bool concluded = false;
  };

  struct Page {
    bool listed = false;
    bool started = false;
    std::string framework;
    std::string dialect;
    std::vector<Case> cases;             // the selected ones
    std::vector<CaseResult> unselected;  // kept only when none is selected
    std::size_t filtered_out = 0;
    std::size_t runnable = 0;   // selected and not disabled
    bool whole_program = true;  // no case that the program runs by itself has been filtered out
  };

  Ledger(std::span<const Entry> entries, const Filter& filter, Announce announce, bool keeps_passed_output);

  [[nodiscard]] const Page& page(std::size_t entry) const { return pages_[entry]; }

  void enter_listing(std::size_t entry, const Recognised& recognised, std::vector<ListedCase> listed);
  // The entry is one case, with this result, whatever the filter says.
  void enter_failure(std::size_t entry, std::string framework, Attempt attempt);
  // Returns whether the case needs another attempt.
  bool enter_attempt(std::size_t entry, std::uint32_t index, Attempt attempt);
  void conclude(std::size_t entry, std::uint32_t index);
  // No more of the entry's cases will run: the disabled ones are reported now.
  void close(std::size_t entry);

  // Reports what the run did not reach, and hands everything over.
  std::vector<SuiteResult> close_all();

 private:
  void conclude_unrun(std::size_t entry, std::uint32_t index, Verdict verdict);
  void close_suite(std::span<const std::size_t> entries, SuiteResult& suite);

  std::span<const Entry> entries_;
  const Filter& filter_;
  Announce announce_;
  bool keeps_passed_output_;
  std::vector<Page> pages_;
};

}  // namespace cordon
