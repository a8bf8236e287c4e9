// Follows one test process with ptrace, to take its stacks at the moment that it dies.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "isolation/fork_hazards.hpp"
#include "isolation/tracing/descendants.hpp"
#include "isolation/tracing/snapshot.hpp"
#include "isolation/tracing/tracee.hpp"

namespace cordon {

struct Evidence {
  Snapshot snapshot;
  std::optional<Fault> fault;
};

enum class AfterCall : std::uint8_t { report_calls, ignore_calls, detach };

struct TracerHooks {
  // Asked when the process exits of its own accord.
  std::function<bool()> wants_exit_stack;
  // If set, sees each system call of the program, from its first.
  std::function<AfterCall(const SystemCall&)> on_system_call;
  // If set, sees each fault that the program is about to handle, while its thread still stands there.
  std::function<void(pid_t thread, const Fault&)> on_handled_fault;
  Descendants::OnCrash on_child_crash;
};

class Tracer {
 public:
  Tracer(pid_t process, StackReader& reader, TracerHooks hooks)
      : process_(process), reader_(reader), hooks_(std::move(hooks)) {}

  // Call it before the process runs any code of the program. Without it, only `capture` gives evidence.
  bool attach();
  // For a process that was already running when it was attached.
  void attach_other_threads() const;
  // Trace all that it starts too. Call it before `attach`, or while the process is in a stop.
  void follow_children();
  // A death by this signal needs no stacks.
  void expect_signal(int signal) { expected_signal_ = signal; }
  // Takes each ptrace stop that waitpid reports, and lets the thread go on.
  void on_stop(pid_t thread, int status);

  // Takes the stacks now, unless there are some already.
  void capture(pid_t first_thread, const std::string& label, std::optional<Fault> fault = {},
               bool deserves_core = true);
  // For an end that is neither a crash nor a hang.
  void capture_without_core(pid_t first_thread, const std::string& label) { capture(first_thread, label, {}, false); }
  // Whether a thread has been asleep in the handler of one fault since the last call; it takes the stacks if so.
  bool capture_stuck_fault_handler();

  // Whether a traced thread has had SIGXFSZ, even if it ignores that.
  [[nodiscard]] bool saw_oversized_write() const { return saw_oversized_write_; }
  // As waitpid would give it, from the exit stops of its threads. It is final once the process has ended.
  [[nodiscard]] std::optional<int> exit_status() const { return exit_status_; }
  [[nodiscard]] bool has_handled_fault() const { return !handled_faults_.empty(); }
  [[nodiscard]] std::optional<Evidence>& evidence() { return evidence_; }
  [[nodiscard]] std::optional<Descendants>& descendants() { return descendants_; }
  // Empty while the process is traced.
  [[nodiscard]] const std::string& why_untraced() const { return why_untraced_; }

 private:
  struct HandledFault {
    Fault fault;
    Position position;
    std::uint32_t checks = 0;
  };

  void on_signal(pid_t thread, int signal);
  void on_exit(pid_t thread);
  [[nodiscard]] std::optional<pid_t> exiting_thread(pid_t stopped) const;
  bool stays_after_exec();
  bool stays_after_call(pid_t thread);

  pid_t process_;
  StackReader& reader_;
  TracerHooks hooks_;
  std::string why_untraced_ = "the process was not traced, so that it can attach to itself";
  int execs_ = 0;
  int expected_signal_ = 0;
  std::optional<int> exit_status_;
  bool saw_oversized_write_ = false;
  bool reporting_calls_ = false;
  bool is_in_call_ = true;  // reporting begins inside execve
  std::map<pid_t, HandledFault> handled_faults_;
  std::optional<Evidence> evidence_;
  std::optional<Descendants> descendants_;
};

}  // namespace cordon
