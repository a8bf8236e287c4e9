#include "isolation/tracing/deadlock_detector.hpp"

#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <sstream>
#include <utility>

#include "isolation/descriptor.hpp"
#include "isolation/stacks/memory_map.hpp"
#include "isolation/text.hpp"
#include "isolation/tracing/alarm_query.hpp"
#include "isolation/tracing/snapshot.hpp"
#include "isolation/tracing/tracee.hpp"
#include "protocol/frames.hpp"

namespace cordon {
namespace {

constexpr std::uint64_t futex_lock_pi2 = 13;

constexpr std::uint64_t signal_set(std::initializer_list<int> signals) {
  std::uint64_t set = 0;
  for (const int signal : signals) set |= std::uint64_t{1} << (signal - 1);
  return set;
}

// A program catches these only to be told something. The real-time signals from 34 on are not glibc's own.
constexpr std::uint64_t message_signals = signal_set({SIGUSR1, SIGUSR2}) | UINT64_MAX << 33;
// Faults and SIGCHLD come from within the test, and glibc keeps 32 and 33 for itself. Any other may come from outside.
constexpr std::uint64_t outside_signals =
    ~signal_set({SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGCHLD, 32, 33});

// Only the children of a process can share its anonymous memory, which Linux shows as a deleted /dev/zero.
bool is_out_of_others_reach(pid_t thread, Address futex) {
  const std::vector<Mapping> mappings = mappings_of(thread);
  const auto found = std::ranges::find_if(mappings, [&](const Mapping& mapping) { return mapping.holds(futex); });
  return found != mappings.end() && (!found->is_shared || (found->path == "/dev/zero" && found->deleted));
}

bool is_endless(pid_t thread, long call, const std::array<std::uint64_t, 4>& arguments) {
  if (call == SYS_wait4 || call == SYS_waitid) return true;
  const auto [futex, operation, value, timeout] = arguments;
  const std::uint64_t command = operation & 0x7f;
  const bool waits =
      command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI || command == futex_lock_pi2;
  return call == SYS_futex && waits && timeout == 0 &&
         ((operation & FUTEX_PRIVATE_FLAG) != 0 || is_out_of_others_reach(thread, futex));
}

bool waits_for_thread(const Stack& stack) {
  const auto innermost = std::span(stack.frames).first(std::min<std::size_t>(stack.frames.size(), 4));
  return stack.awaited.address != 0 || std::ranges::any_of(innermost, [](const Frame& frame) {
           return contains_any(frame.function, {"pthread_cond_wait", "pthread_barrier_wait", "pthread_once",
                                                "__cxa_guard_acquire", "__atomic_futex_unsigned"});
         });
}

}  // namespace

std::optional<DeadlockDetector::EndlessWait> DeadlockDetector::wait_of(pid_t process, pid_t thread) {
  EndlessWait wait{process, thread};
  std::istringstream fields(read_file(fmt::format("/proc/{0}/task/{0}/syscall", thread)).value_or(""));
  fields >> wait.call >> std::hex;
  for (std::uint64_t& argument : wait.arguments) fields >> argument;
  if (!fields || !is_endless(thread, wait.call, wait.arguments)) return std::nullopt;
  const std::string status = read_file(fmt::format("/proc/{}/status", thread)).value_or("");
  // A debugger could make it go on.
  const auto tracer = static_cast<pid_t>(number_after(status, "TracerPid:"));
  if (!holds(status, "\nState:\tS") || (tracer != 0 && tracer != getpid())) return std::nullopt;
  wait.switches =
      number_after(status, "voluntary_ctxt_switches:") + number_after(status, "nonvoluntary_ctxt_switches:");
  return wait;
}

// False unless all its threads are in endless waits.
bool DeadlockDetector::add_waits(pid_t process, Waits& waits) {
  const std::vector<pid_t> threads = numbered_entries(fmt::format("/proc/{}/task", process));
  for (const pid_t thread : threads) {
    if (const auto wait = wait_of(process, thread)) {
      waits.push_back(*wait);
    } else if (thread != process || process_info(thread).value_or(ProcessInfo()).state != 'Z') {
      return false;  // only a main thread that has left before the others does not count
    }
  }
  return !threads.empty();
}

DeadlockDetector::Waits DeadlockDetector::waits_of(const std::vector<ProcessInfo>& processes) {
  Waits waits;
  const bool all_wait =
      std::ranges::all_of(processes, [&](const ProcessInfo& process) { return add_waits(process.pid, waits); });
  return all_wait ? waits : Waits();
}

bool DeadlockDetector::has_no_timer(const Waits& waits) const {
  Waits undisturbed;
  for (pid_t previous = 0; const EndlessWait& wait : waits) {
    if (std::exchange(previous, wait.process) == wait.process) {
      undisturbed.push_back(wait);
      continue;
    }
    if (read_file(fmt::format("/proc/{}/timers", wait.process)) != "" ||
        has_alarm(wait.thread, known_filters_) != false)
      return false;
  }
  // An alarm that has only just gone off is no longer set, but it has woken a thread.
  return std::ranges::all_of(undisturbed,
                             [](const EndlessWait& wait) { return wait_of(wait.process, wait.thread) == wait; });
}

// A signal's handler may post a semaphore or wake a bare futex, but it may not unlock a mutex or signal a condition.
bool DeadlockDetector::may_await_signal(pid_t process, const Waits& waits) {
  const std::uint64_t caught = status_number(process, "SigCgt", 16);
  if ((caught & message_signals) != 0) return true;
  if ((caught & outside_signals) == 0) return false;
  const std::vector<Stack> stacks = take_snapshot({.process = process, .deserves_core = false}, reader_).stacks;
  return std::ranges::any_of(waits, [&](const EndlessWait& wait) {
    if (wait.process != process || wait.call != SYS_futex) return false;
    // pthread_join has no frame of its own in a stripped libc. It waits for as long as a word holds the other's id.
    const bool joins = (wait.arguments[1] & FUTEX_PRIVATE_FLAG) == 0 &&
                       std::ranges::count(waits, static_cast<pid_t>(wait.arguments[2]), &EndlessWait::thread) > 0;
    const auto stack = std::ranges::find(stacks, wait.thread, &Stack::thread);
    return !joins && (stack == stacks.end() || !waits_for_thread(*stack));
  });
}

bool DeadlockDetector::is_deadlocked(pid_t main_process, const ListProcesses& processes) {
  Waits of_main;
  const Waits waits = add_waits(main_process, of_main) ? waits_of(processes()) : Waits();
  if (waits.empty() && !awaits_signal_) examined_.clear();
  // Two equal scans show that no thread ran in between, so there was a moment at which all of them waited.
  if (std::exchange(earlier_, waits) != waits || waits.empty()) return false;
  // Examining the threads makes them run. So the proof is complete only once they are back in the same waits.
  Waits places = waits;
  for (EndlessWait& wait : places) wait.switches = 0;
  if (places == examined_) return !awaits_signal_;
  examined_ = has_no_timer(waits) ? std::move(places) : Waits();
  const auto may_be_signalled = [&](const ProcessInfo& process) { return may_await_signal(process.pid, waits); };
  awaits_signal_ = !examined_.empty() && std::ranges::any_of(processes(), may_be_signalled);
  earlier_.clear();
  return false;
}

}  // namespace cordon
