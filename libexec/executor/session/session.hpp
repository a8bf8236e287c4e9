// Answers the controller's requests, one after another.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "executor/launch/known_program.hpp"
#include "executor/session/sandboxed_executor.hpp"
#include "executor/session/slot.hpp"

namespace cordon {

class Session {
 public:
  explicit Session(Slot& slot) : slot_(slot) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  void greet();
  // Until `quit`.
  void serve();

 private:
  Request await_request();
  // False when the executor in the sandbox answers instead.
  bool answer(const Request& request);
  bool pass_on(const Request& request, const Sandbox& sandbox);
  void prepare_for(const Program& program, const Supervision& supervision);
  KnownProgram& know(const Program& program);
  void list(const List& request);
  void run(const Run& request);
  void refuse(const Request& request, std::string why);
  // Says which file here is not the build that the controller expects. Empty when all are.
  std::string mismatch_in(const std::vector<ExpectedBuild>& builds);
  void describe(const Describe& request);

  Slot& slot_;
  std::vector<std::unique_ptr<KnownProgram>> recent_programs_;
  std::optional<SandboxedExecutor> sandboxed_;
  std::optional<std::pair<Program, Sandbox>> arranged_for_;
  std::vector<LockedPath> made_folders_;
  std::map<std::string, std::string> builds_;  // by path
  std::uint64_t last_number_ = 0;
};

}  // namespace cordon
