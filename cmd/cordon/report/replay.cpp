#include "report/replay.hpp"

#include <algorithm>

namespace cordon {

void replay_run(const RunResult& result, const ReplayOptions& how,
                std::span<const std::unique_ptr<Observer>> observers) {
  Duration now{};
  const auto announce = [&](const Event& event) {
    for (const auto& observer : observers) observer->observe(event, now);
  };
  announce(event::RunStarted{how.slots, result.suites.size(), result.variant});
  if (!how.heading.empty()) announce(event::Notice{how.heading});
  for (const std::string& notice : result.notices) announce(event::Notice{notice});
  for (const SuiteResult& suite : result.suites) {
    announce(event::CasesFound{suite.name, suite.framework, suite.cases.size()});
    for (const CaseResult& one : suite.cases) {
      const Attempt& attempt = one.attempt();
      now = std::max(now, attempt.started + attempt.duration);
      // The console shows the output of a failure by itself.
      if (how.shows_all_output && !is_bad(one.status())) {
        announce(event::CaseStarted{0, suite.name, one.name});
        announce(event::CaseOutput{0, Stream::out, attempt.out.read()});
        announce(event::CaseOutput{0, Stream::err, attempt.err.read()});
      }
      announce(event::CaseFinished{suite.name, one, result.buckets});
    }
  }
  now = std::max(now, result.duration);
  announce(event::RunFinished{result});
}

}  // namespace cordon
