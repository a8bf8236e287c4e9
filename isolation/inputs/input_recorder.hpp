// Records what the processes that it starts use, for one request after another.
#pragma once

#include <mutex>
#include <set>

#include "isolation/inputs/call_listener.hpp"
#include "isolation/inputs/call_reader.hpp"
#include "protocol/messages.hpp"

namespace cordon {

class InputRecorder {
 public:
  // As for CallListener. Its processes are killed with it.
  explicit InputRecorder(std::function<void()> on_start);

  // Nothing in `own_folders` is an input.
  void begin(const std::vector<std::string>& own_folders);
  // For SpawnPlan::fork_through.
  pid_t start(const std::function<pid_t()>& fork);
  // For a script that cordon has read for the test. `interpreter` is as its ProgramImage gave it, and may hold its
  // text.
  void note_script(const std::string& path, const std::vector<std::string>& interpreter);
  // For each stop of a traced thread.
  void on_stop(pid_t thread);
  // What has been used so far counts for each case that the new fork server runs.
  void end_startup();
  // Sets the footprint, the aid and any interference. The test's processes have ended, and its files are as it left
  // them.
  void finish(ProcessEnded& end);

 private:
  void hear(const PendingCall& call);
  RecordedInputs take_log();

  FileStates states_;
  std::map<std::string, std::string> real_paths_;  // of the own folders
  RecordedInputs startup_{"", "the start-up of its fork server was not recorded"};
  std::mutex mutex_;  // for the next three, and for states_
  CallFindings findings_{UseLog(states_)};
  std::set<pid_t> starting_;                   // children that still run cordon's own code
  std::map<pid_t, PendingCall> latest_calls_;  // by thread
  std::uint64_t restarted_calls_ = 0;
  CallListener listener_;
};

}  // namespace cordon
