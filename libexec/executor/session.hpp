// Answers the controller's requests, one after another.
#pragma once

#include <memory>
#include <vector>

#include "executor/known_program.hpp"
#include "executor/slot.hpp"

namespace cordon {

class Session {
 public:
  explicit Session(Slot& slot) : slot_(slot) {}
  // Until `quit`.
  void serve();

 private:
  Request await_request();
  KnownProgram& know(const Program& program);
  void list(const List& request);
  void describe(const Describe& request);

  Slot& slot_;
  std::vector<std::unique_ptr<KnownProgram>> recent_programs_;
};

}  // namespace cordon
