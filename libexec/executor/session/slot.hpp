// What an executor keeps from one test process to the next.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "executor/calls/call_socket.hpp"
#include "executor/capture/channels.hpp"
#include "executor/launch/cpu_affinity.hpp"
#include "executor/launch/fork_server.hpp"
#include "executor/launch/known_program.hpp"
#include "executor/session/controller_link.hpp"
#include "isolation/environment.hpp"
#include "isolation/inputs/input_recorder.hpp"
#include "isolation/lifeline.hpp"
#include "isolation/limits/cgroup.hpp"
#include "isolation/scratch.hpp"
#include "isolation/stacks/stack_reader.hpp"

namespace cordon {

struct Slot {
  // `around` is the sandbox that the executor runs in, or null.
  Slot(const std::filesystem::path& preload_library, std::filesystem::path scratch_folder, ActiveSandbox* around);
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot();

  // Empties `signals`, and throws Abandoned on one that asks the executor to end.
  void take_signals() const;
  // Kills all of the executor's descendants, including the fork server, except those in `kept`.
  void kill_all();
  // Keeps what was there at the last `mark_folders` for as long as a server with a shared set-up lives.
  void empty_folders();
  void mark_folders();
  // After a case or a listing, so that the next finds nothing of it.
  void clear_up(const Sandbox& sandbox);
  // Moves the case's TMPDIR, its private folder and its writes in a sandbox into `place`.
  void keep_folders(const std::filesystem::path& place);
  // Applies to the processes that start from now on. A fork server that has other limits is killed.
  void set_limits(const Limits& wanted);
  // Likewise, for a request whose inputs are to be recorded or not. Returns why they cannot be, if they cannot.
  std::string set_recording(bool wanted, const std::string& shared_temporary = {});
  // Also kills the fork server.
  void drop_recorder();
  Subject subject_of(const KnownProgram& known);

  Descriptor signals;
  Environment environment = Environment::of_this_process();
  ControllerLink link;
  std::filesystem::path scratch;
  ActiveSandbox* active_sandbox;
  Descriptor machine_root;  // in a sandbox, where paths lead to a read-only view
  ReusedFolder temporary{scratch / "t"};
  std::optional<ReusedFolder> private_directory;
  std::string preload;
  Channels channels{active_sandbox};
  CpuAffinity affinity;
  CallSocket calls{scratch / "calls"};
  StackReader stack_reader;
  // For `cordon exec`, whose tests get their streams as they would from its caller.
  int test_input = -1;                 // else /dev/null
  std::optional<bool> merges_streams;  // whatever Program::keep_output says
  Limits limits;
  std::optional<LimitedCgroup> cgroup;
  std::optional<InputRecorder> inputs;  // it outlasts the request, since what a set-up has left running still needs it
  bool is_recording = false;
  std::optional<ForkServer> server;
  // For the latest test process, and for its process group, which it may leave.
  Lifeline process_lifeline;
  Lifeline group_lifeline;
  Lifeline kept_lifeline;   // for the process group of the latest set-up
  std::vector<pid_t> kept;  // what a set-up has left running
};

}  // namespace cordon
