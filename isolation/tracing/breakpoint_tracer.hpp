// Runs a command with breakpoints, in all its threads and child processes.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <set>

#include "isolation/spawn.hpp"
#include "isolation/stacks/machine.hpp"

namespace cordon {

// Those of one process. Each function needs one of its threads, stopped.
class Breakpoints {
 public:
  void set(pid_t thread, Address address);
  void clear(pid_t thread, Address address);
  // For code that has been unloaded.
  void forget(Address begin, Address end);

  [[nodiscard]] bool is_set(Address address) const { return wanted_.contains(address); }
  // Another thread may have reached it before it was cleared.
  [[nodiscard]] bool was_ever_set(Address address) const { return originals_.contains(address); }
  // Changes only the code, so that a thread can step past a breakpoint that stays set.
  void write(pid_t thread, Address address, bool is_trap) const;

 private:
  std::map<Address, std::uint64_t> originals_;
  std::set<Address> wanted_;
};

struct TracedStop {
  pid_t process = 0;
  pid_t thread = 0;
  Breakpoints& breakpoints;
};

// All are called on a thread of the tracer's own.
struct BreakpointEvents {
  std::function<void(pid_t parent, pid_t child)> forked;
  std::function<void(const TracedStop&)> executed;                   // a new program, with no breakpoints yet
  std::function<void(const TracedStop&, const Registers&)> reached;  // the instruction pointer is at the breakpoint
};

// Returns when the command's first process has ended, or soon after `must_stop`, and kills what remains. While one
// thread steps past a breakpoint, another may pass it unseen.
void run_with_breakpoints(const SpawnPlan& plan, const BreakpointEvents& events,
                          const std::function<bool()>& must_stop);

}  // namespace cordon
