// Made-up results, and the surroundings in which observers are tested.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "isolation/descriptor.hpp"
#include "isolation/scratch.hpp"
#include "model/events.hpp"

namespace cordon {

using namespace std::literals;

inline const std::string hostile = "<a b=\"&\">]]>\x1b[2J\0\x7f\xc2\x9b\xe2\x80\xae\xef\xbf\xbf\xff\r."s;
inline constexpr std::string_view hostile_shown = R"(<a b="&">]]>\x1b[2J\x00\x7f\u009b\u202e\uffff\xff\r.)";

inline Attempt attempt_of(Status status, Cause cause = Cause::none, std::string message = {}) {
  Attempt attempt{{status, cause, Stage::unknown, std::move(message)}};
  if (status == Status::passed || status == Status::failed || status == Status::unresolved) {
    attempt.duration = 4ms;
    attempt.launch.route = Route::exec;
  }
  return attempt;
}

inline CaseResult case_of(std::string name, Status status, Cause cause = Cause::none, std::string message = {}) {
  CaseResult result{std::move(name)};
  result.attempts.push_back(attempt_of(status, cause, std::move(message)));
  return result;
}

inline CaseResult flaky_case() {
  CaseResult result = case_of("Flaky", Status::failed, Cause::assertion, "a.cpp:3: too early");
  result.attempts.push_back(attempt_of(Status::passed));
  result.deciding = 1;
  result.flaky = true;
  return result;
}

inline CaseResult hostile_case() {
  CaseResult result = case_of(hostile, Status::unresolved, Cause::crash, hostile + '\n' + hostile);
  result.file = hostile;
  result.line = 1;
  result.tags = result.notes = {hostile};
  Attempt& attempt = result.attempts.front();
  attempt.out = attempt.err = hostile;
  attempt.why_no_stack = attempt.launch.reason = hostile;
  attempt.leaked = {{1, hostile}};
  attempt.stacks.edit().assign(2, Stack{hostile, {Frame{hostile, hostile, 1, hostile}, Frame{"", "", 0, hostile}}});
  return result;
}

inline RunResult run_of(std::vector<CaseResult> cases, std::string suite = "suite") {
  RunResult run;
  run.suites.push_back({std::move(suite), "gtest", std::move(cases)});
  run.duration = 1100ms;
  return run;
}

// Calls `deliver` with each event of the run.
template <typename Deliver>
void replay(const RunResult& run, Deliver deliver) {
  deliver(event::RunStarted{1});
  for (const SuiteResult& suite : run.suites) {
    deliver(event::CasesFound{suite.name, suite.framework, suite.cases.size()});
    for (const CaseResult& result : suite.cases) {
      deliver(event::CaseStarted{0, suite.name, result.name});
      deliver(event::CaseFinished{suite.name, result, run.buckets});
    }
  }
  deliver(event::RunFinished{run});
}

inline bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline std::string contents(const Descriptor& file) {
  return read_file("/proc/self/fd/" + std::to_string(file.get())).value_or("unreadable");
}

// An empty folder that is the current one while this lives.
class WorkingFolder {
 public:
  WorkingFolder() { std::filesystem::current_path(folder_.path()); }
  WorkingFolder(const WorkingFolder&) = delete;
  WorkingFolder& operator=(const WorkingFolder&) = delete;
  ~WorkingFolder() {
    std::error_code ignored;
    std::filesystem::current_path(previous_, ignored);
  }

  [[nodiscard]] std::filesystem::path path() const { return std::filesystem::canonical(folder_.path()); }
  [[nodiscard]] auto entries() const { return std::distance(std::filesystem::directory_iterator(path()), {}); }

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
  TemporaryFolder folder_;
};

}  // namespace cordon
