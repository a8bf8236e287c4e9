// Halts every thread of a process for a moment, and takes their stacks, and its core if cores are wanted.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "isolation/stacks/stack_reader.hpp"

namespace cordon {

struct Snapshot {
  std::vector<Stack> stacks;
  std::string why_no_stack;
  UnflushedOutput unflushed;
  pid_t thread_in_fault_handler = 0;  // one that never left the handler of its fault; its stack is first
};

struct SnapshotRequest {
  pid_t process = 0;
  pid_t first_thread = 0;
  std::string first_label;           // such as "crashed"
  std::map<pid_t, Position> faults;  // where threads stood at their last handled fault
  int signal = 0;                    // of a crash
  bool deserves_core = true;
};

// Works on a process that the caller traces, whose stops are left for it to collect, and on one that nobody traces.
Snapshot take_snapshot(const SnapshotRequest& request, StackReader& reader);

// For stacks that are not of the test's main process. `process` is such as "process 41 (server)".
void mark_other_process(std::vector<Stack>& stacks, const std::string& process);

}  // namespace cordon
