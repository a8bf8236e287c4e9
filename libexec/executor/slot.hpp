// What an executor keeps from one test process to the next.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "executor/channels.hpp"
#include "executor/controller_link.hpp"
#include "executor/fork_server.hpp"
#include "isolation/environment.hpp"
#include "isolation/scratch.hpp"
#include "isolation/stacks/stack_reader.hpp"

namespace cordon {

struct Slot {
  explicit Slot(const std::filesystem::path& preload_library);
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot();

  // Empties `signals`, and throws Abandoned on one that asks the executor to end.
  void take_signals() const;
  // Kills every process below the executor, the fork server too.
  void kill_all();

  Descriptor signals;
  Environment environment = Environment::of_this_process();
  ControllerLink link;
  TemporaryFolder scratch;
  ReusedFolder temporary{scratch.path() / "t"};
  std::optional<ReusedFolder> private_directory;
  std::string preload;
  Channels channels;
  StackReader stack_reader;
  std::optional<ForkServer> server;
};

}  // namespace cordon
