// Measures what a test process and its descendants use, and checks that against the slot's limits.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "executor/capture/case_recorder.hpp"
#include "executor/session/slot.hpp"
#include "isolation/limits/tree_usage.hpp"

namespace cordon {

// The executor's. Unlike wall time, this does not grow when a test starts very many processes.
Duration own_cpu_time();

class ResourceMonitor {
 public:
  struct Excess {
    Fault::Kind limit = Fault::Kind::none;
    std::string text;   // names the limit and the figure
    pid_t culprit = 0;  // the process most to blame, where that is known
  };

  ResourceMonitor(Slot& slot, const CaseRecorder& recorder);

  // How long the executor may sleep.
  [[nodiscard]] int sleep_milliseconds() const;
  // Call it often; it measures only when that is due. `server` is the fork server, if the test is its child.
  void look(pid_t server);
  // Call it while a process that the executor spawned is stopped at its exit.
  void note_exit_of(pid_t process);
  // Takes the kernel's figures for the main process, once it has ended.
  void note_end(Usage account, bool was_forked);
  void note_oversized_write();

  [[nodiscard]] const Usage& usage() const { return usage_; }
  [[nodiscard]] const std::optional<Excess>& excess() const { return excess_; }

 private:
  void note_memory(std::uint64_t bytes, pid_t culprit = 0);
  void note_cpu_time(Duration time, pid_t culprit = 0);
  [[nodiscard]] std::uint64_t layer_bytes() const;
  void ask_kernel();
  void exceed(Fault::Kind limit, std::string text, pid_t culprit = 0);

  Slot& slot_;
  const CaseRecorder& recorder_;
  const Limits& limits_;
  bool is_strict_;
  Duration next_look_;
  Duration rest_{};  // between measurements, while the processes sleep
  LimitedCgroup::Refusals earlier_refusals_;
  std::uint64_t earlier_layer_bytes_;
  Usage usage_;
  CpuTally cpu_tally_;
  std::uint32_t timed_case_ = 0;
  Duration cpu_before_case_{};
  std::optional<Excess> excess_;
};

}  // namespace cordon
