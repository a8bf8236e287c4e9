// What an executor keeps from one test process to the next.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "executor/call_socket.hpp"
#include "executor/channels.hpp"
#include "executor/controller_link.hpp"
#include "executor/fork_server.hpp"
#include "executor/known_program.hpp"
#include "executor/placement.hpp"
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
  // Kills every process below the executor, the fork server too, but for the kept ones.
  void kill_all();
  // What a shared set-up had made at the last `mark_folders` stays while its server lives.
  void empty_folders();
  void mark_folders();
  // Moves the case's TMPDIR, and its private folder, into `place`.
  void keep_folders(const std::filesystem::path& place);
  Subject subject_of(const KnownProgram& known);

  Descriptor signals;
  Environment environment = Environment::of_this_process();
  ControllerLink link;
  TemporaryFolder scratch;
  ReusedFolder temporary{scratch.path() / "t"};
  std::optional<ReusedFolder> private_directory;
  std::string preload;
  Channels channels;
  Placement placement;
  CallSocket calls{scratch.path() / "calls"};
  StackReader stack_reader;
  std::optional<ForkServer> server;
  std::vector<pid_t> kept;  // what a set-up has left running
};

}  // namespace cordon
