// Holds a program's staged cases, and runs one through its stages. This runs inside users' programs.
#pragma once

#include <deque>
#include <functional>
#include <string>

#include "protocol/client_messages.hpp"

namespace cordon::client {
class Fixture;
}

namespace cordon::staged {

struct Case {
  ListedCase listed;
  client::Fixture* (*make_fixture)() = nullptr;
  std::function<void(client::Fixture*)> test;
};

// In the order in which they were added.
const std::deque<Case>& all_cases();

class StepSink {
 public:
  virtual ~StepSink() = default;
  virtual void add(const Step& step) = 0;
  // The user's code runs next, and may never return.
  virtual void flush() = 0;
};

step::EndCase run_stages(const Case& one, StepSink& sink);

// Whether this very process is inside `run_stages`.
bool is_running_case();
// Returns false if this process is not running a case.
bool fail_running_case(std::string text);

}  // namespace cordon::staged
