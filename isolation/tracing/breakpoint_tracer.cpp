#include "isolation/tracing/breakpoint_tracer.hpp"

#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <future>

#include "isolation/tracing/tracee.hpp"

namespace cordon {
namespace {

#if defined(__x86_64__)
constexpr std::uint64_t trap_code = 0xcc;  // int3
constexpr std::uint64_t trap_mask = 0xff;
constexpr Address trap_overshoot = 1;
constexpr auto instruction_pointer = &user_regs_struct::rip;
#else
constexpr std::uint64_t trap_code = 0xd4200000;  // brk #0
constexpr std::uint64_t trap_mask = 0xffffffff;
constexpr Address trap_overshoot = 0;
constexpr auto instruction_pointer = &user_regs_struct::pc;
#endif

std::uint64_t code_word(pid_t thread, Address address) {
  return static_cast<std::uint64_t>(ptrace(PTRACE_PEEKTEXT, thread, address, nullptr));
}

void move_to(pid_t thread, Address address) {
  user_regs_struct saved{};
  iovec all{&saved, sizeof saved};
  if (ptrace(PTRACE_GETREGSET, thread, std::uintptr_t{NT_PRSTATUS}, &all) != 0) return;
  saved.*instruction_pointer = address;
  ptrace(PTRACE_SETREGSET, thread, std::uintptr_t{NT_PRSTATUS}, &all);
}

class BreakpointTracer {
 public:
  explicit BreakpointTracer(const BreakpointEvents& events) : events_(events) {}

  void run(const SpawnPlan& plan, std::atomic<pid_t>& first) {
    constexpr long options =
        PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
    Spawned command(plan);
    checked("tracing the program", [&] { return ptrace(PTRACE_SEIZE, command.pid(), nullptr, options); });
    first = threads_[command.pid()].process = command.pid();
    command.release();
    int status = 0;
    for (pid_t id = 0; (id = retry_interrupted([&] { return waitpid(-1, &status, __WALL | __WNOTHREAD); })) > 0;) {
      if (WIFSTOPPED(status) && first == 0) {
        kill(id, SIGKILL);
      } else if (WIFSTOPPED(status)) {
        take_stop(id, status);
      } else if (threads_.erase(id); id == first) {
        first = 0;
        for (const auto& [thread, state] : threads_) kill(thread, SIGKILL);
      }
    }
  }

 private:
  struct Thread {
    pid_t process = 0;
    Address stepping_past = 0;
  };

  // A new thread's own stop and its parent's report of it come in either order.
  Thread& thread_of(pid_t id) {
    const auto [entry, is_new] = threads_.try_emplace(id);
    if (!is_new) return entry->second;
    entry->second.process = static_cast<pid_t>(status_number(id, "Tgid"));
    if (entry->second.process == id) {
      const auto parent = static_cast<pid_t>(status_number(id, "PPid"));
      processes_[id] = processes_[parent];
      events_.forked(parent, id);
    }
    return entry->second;
  }

  void take_stop(pid_t id, int status) {
    Thread& thread = thread_of(id);
    const TracedStop stop{thread.process, id, processes_[thread.process]};
    const int event = status >> 16;
    const int signal = event == 0 ? WSTOPSIG(status) : 0;
    const Address passed = std::exchange(thread.stepping_past, 0);
    if (passed != 0 && stop.breakpoints.is_set(passed)) stop.breakpoints.write(id, passed, true);
    if (unsigned long child = 0; (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK) &&
                                 ptrace(PTRACE_GETEVENTMSG, id, nullptr, &child) == 0 &&
                                 status_number(static_cast<pid_t>(child), "TracerPid") != 0) {
      thread_of(static_cast<pid_t>(child));
    }
    if (event == PTRACE_EVENT_EXEC) {
      stop.breakpoints = {};
      events_.executed(stop);
    }
    if (signal == SIGTRAP && take_trap(stop, thread, passed != 0)) return;
    resume(id, event == PTRACE_EVENT_STOP && stops_process(WSTOPSIG(status)) ? PTRACE_LISTEN : PTRACE_CONT, signal);
  }

  // False if the trap is the program's own.
  bool take_trap(const TracedStop& stop, Thread& thread, bool was_stepping) {
    siginfo_t cause{};
    ptrace(PTRACE_GETSIGINFO, stop.thread, nullptr, &cause);
    if (!was_stepping || cause.si_code != TRAP_TRACE) {
      std::optional<Registers> registers = registers_of(stop.thread);
      if (!registers || cause.si_code <= 0) return false;
      const Address address = registers->instruction -= trap_overshoot;
      if (!stop.breakpoints.was_ever_set(address)) return false;
      move_to(stop.thread, address);
      if (stop.breakpoints.is_set(address)) events_.reached(stop, *registers);
      if (stop.breakpoints.is_set(address)) stop.breakpoints.write(stop.thread, thread.stepping_past = address, false);
    }
    resume(stop.thread, thread.stepping_past != 0 ? PTRACE_SINGLESTEP : PTRACE_CONT, 0);
    return true;
  }

  const BreakpointEvents& events_;
  std::map<pid_t, Thread> threads_;
  std::map<pid_t, Breakpoints> processes_;
};

}  // namespace

void Breakpoints::set(pid_t thread, Address address) {
  if (!wanted_.insert(address).second) return;
  originals_.try_emplace(address, code_word(thread, address) & trap_mask);
  write(thread, address, true);
}

void Breakpoints::clear(pid_t thread, Address address) {
  if (wanted_.erase(address) != 0) write(thread, address, false);
}

void Breakpoints::forget(Address begin, Address end) {
  originals_.erase(originals_.lower_bound(begin), originals_.lower_bound(end));
  wanted_.erase(wanted_.lower_bound(begin), wanted_.lower_bound(end));
}

void Breakpoints::write(pid_t thread, Address address, bool is_trap) const {
  const std::uint64_t word = (code_word(thread, address) & ~trap_mask) | (is_trap ? trap_code : originals_.at(address));
  ptrace(PTRACE_POKETEXT, thread, address, word);
}

// A thread of its own waits only for its own children, and its end kills all that it traces.
void run_with_breakpoints(const SpawnPlan& plan, const BreakpointEvents& events,
                          const std::function<bool()>& must_stop) {
  std::atomic<pid_t> first = 0;
  auto traced = std::async(std::launch::async, [&] { BreakpointTracer(events).run(plan, first); });
  while (traced.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout) {
    if (const pid_t process = first; process != 0 && must_stop()) kill(process, SIGKILL);
  }
  traced.get();
}

}  // namespace cordon
