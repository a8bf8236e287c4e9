// Starts a test process by the fastest route that gives the verdict of an exec, and sees it to its end.
#pragma once

#include <optional>
#include <string>

#include "executor/known_program.hpp"
#include "executor/watch.hpp"
#include "isolation/spawn.hpp"

namespace cordon {

struct LaunchPlan {
  KnownProgram& known;
  const Framework& framework;
  const Supervision& supervision;
  Command command;
  Launch fastest;
  bool preloaded = false;
  bool shared = false;  // several cases, whose output must be told apart
};

class Launcher {
 public:
  Launcher(Slot& slot, const LaunchPlan& plan, Transcript& transcript);
  ProcessEnded run();

 private:
  [[nodiscard]] bool traces() const;
  [[nodiscard]] std::vector<std::string> command_line() const;
  SpawnPlan prepare_spawn(journal::ForkPoint fork_point);
  void add_preload(journal::ForkPoint fork_point, Environment& environment, SpawnPlan& spawn);
  void exec();
  bool start_server();
  AfterCall on_startup_call(const SystemCall& call);
  bool fork_child();
  void step_down(Route route, const std::string& reason);

  Slot& slot_;
  const LaunchPlan& plan_;
  Transcript& transcript_;
  Watch watch_;
  Launch launch_;
  std::optional<Spawned> spawned_;
  std::string_view hazard_;
  bool at_fork_point_ = false;
};

}  // namespace cordon
