// The ordered stream of events that a run produces. The terminal and every report observe it.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <variant>

#include "model/result.hpp"

namespace cordon {

// Views and references in an event last only for the call that delivers it.
namespace event {

struct RunStarted {
  std::size_t slots;
  std::size_t entries = 0;  // each of which will find a case or more
  std::string_view variant;
};

// Adds to the number of cases that will finish. Listing overlaps running, and a suite may grow more than once.
struct CasesFound {
  std::string_view suite;
  std::string_view framework;
  std::size_t count;
};

// The slot now works on this attempt, until its next CaseStarted or SlotIdle.
struct CaseStarted {
  std::size_t slot;
  std::string_view suite;
  std::string_view name;
};

struct SlotIdle {
  std::size_t slot;
};

// With --live only: raw output of the slot's running case, cut anywhere.
struct CaseOutput {
  std::size_t slot;
  Stream stream;
  std::string_view bytes;
};

// Once for each case that CasesFound counted, whether it ran or not, after its last attempt.
struct CaseFinished {
  std::string_view suite;
  const CaseResult& result;
  std::span<const Bucket> buckets;  // of the run so far, with those of the case's attempts
  bool is_restored = false;         // from before the run was resumed
};

// The cases of a process that has ended have all been announced.
struct Settled {};

// `node` is empty for this machine.
struct ExecutorStarted {
  std::size_t slot;
  std::string_view node;
};

struct ExecutorStopped {
  std::size_t slot;
  std::string_view node;
  std::string_view why;  // empty when it was told to quit
};

struct Notice {
  std::string_view text;
};

// About ten times a second. Observers that buffer flush here.
struct Tick {};

// The controller is about to stop on Ctrl-Z.
struct Suspending {};

struct RunFinished {
  const RunResult& result;
};

}  // namespace event

using Event = std::variant<event::RunStarted, event::CasesFound, event::CaseStarted, event::SlotIdle, event::CaseOutput,
                           event::CaseFinished, event::Settled, event::ExecutorStarted, event::ExecutorStopped,
                           event::Notice, event::Tick, event::Suspending, event::RunFinished>;

class Observer {
 public:
  virtual ~Observer() = default;
  // `now` counts from the start of the run, and stands still while the run is suspended.
  virtual void observe(const Event& event, Duration now) = 0;
};

}  // namespace cordon
