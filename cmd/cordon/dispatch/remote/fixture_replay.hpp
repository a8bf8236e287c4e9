// When the executor of a fixture is lost on another machine, the one that replaces it runs the set-ups again. No I/O.
#pragma once

#include <deque>
#include <vector>

#include "protocol/messages.hpp"

namespace cordon {

// A set-up that has run, with what came of it.
struct FixtureSetup {
  Run request;
  std::int32_t exit_status = 0;
  std::vector<std::uint32_t> matched;
};

// Replaces an earlier attempt at the same set-up.
inline void remember_setup(std::vector<FixtureSetup>& setups, Run request, const ProcessEnded& end) {
  std::erase_if(setups, [&](const FixtureSetup& earlier) {
    return earlier.request.program == request.program && earlier.request.cases == request.cases;
  });
  request.supervision.keep_files = false;
  setups.push_back({std::move(request), end.exit_status, end.matched});
}

// The set-ups that were sent ahead of one job.
struct FixtureReplay {
  // Returns whether the report is about one of them.
  bool take(const Report& report) {
    if (unanswered.empty()) return false;
    if (const auto* const end = std::get_if<ProcessEnded>(&report)) {
      const FixtureSetup& before = unanswered.front();
      has_failed |= (end->ending != Ending::exited && end->ending != Ending::dismissed) ||
                    end->exit_status != before.exit_status || end->matched != before.matched;
    }
    if (std::holds_alternative<Answered>(report)) unanswered.pop_front();
    return true;
  }

  std::deque<FixtureSetup> unanswered;
  bool has_failed = false;  // one ended differently from its first time
};

}  // namespace cordon
