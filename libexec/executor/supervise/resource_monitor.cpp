#include "executor/supervise/resource_monitor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "protocol/sizes.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;

// An interval is the least time between two measurements, and a pause that time as a multiple of what one costs.
// The strict values apply when there is a limit, and the idle ones when the usage is only reported.
constexpr auto strict_interval = 5ms;
constexpr int strict_pause = 4;
constexpr auto idle_interval = 100ms;
constexpr int idle_pause = 100;
// Sleeping processes do not grow, and hundreds of executors may be measuring such processes.
constexpr auto longest_interval = 1s;

std::string seconds_text(Duration time) { return fmt::format("{:.4g} s", std::chrono::duration<double>(time).count()); }

}  // namespace

Duration own_cpu_time() { return Duration(std::chrono::seconds(1)) / CLOCKS_PER_SEC * std::clock(); }

ResourceMonitor::ResourceMonitor(Slot& slot, const CaseRecorder& recorder)
    : slot_(slot),
      recorder_(recorder),
      limits_(slot.limits),
      is_strict_(limits_.memory != 0 || limits_.cpu_time != 0s || limits_.processes != 0),
      next_look_(slot.link.now() + (is_strict_ ? strict_interval : idle_interval)),
      earlier_refusals_(slot.cgroup ? slot.cgroup->refusals() : LimitedCgroup::Refusals()),
      earlier_layer_bytes_(layer_bytes()) {}

int ResourceMonitor::sleep_milliseconds() const {
  return static_cast<int>((is_strict_ ? strict_interval : rest_ == 0s ? 20ms : idle_interval).count());
}

void ResourceMonitor::exceed(Fault::Kind limit, std::string text, pid_t culprit) {
  if (!excess_) excess_ = {limit, std::move(text), culprit};
}

void ResourceMonitor::note_memory(std::uint64_t bytes, pid_t culprit) {
  usage_.peak_memory = std::max(usage_.peak_memory, bytes);
  if (limits_.memory == 0 || bytes <= limits_.memory) return;
  exceed(Fault::Kind::memory_limit,
         fmt::format("over the memory limit of {}: it had {}", size_text(limits_.memory), size_text(bytes)), culprit);
}

void ResourceMonitor::note_cpu_time(Duration time, pid_t culprit) {
  usage_.cpu_time = std::max(usage_.cpu_time, time);
  if (recorder_.shares_process() && std::exchange(timed_case_, recorder_.current_case()) != recorder_.current_case()) {
    cpu_before_case_ = usage_.cpu_time;
  }
  const Duration spent = usage_.cpu_time - cpu_before_case_;
  if (limits_.cpu_time == 0s || spent <= limits_.cpu_time) return;
  exceed(Fault::Kind::cpu_time_limit,
         fmt::format("over the CPU time limit of {}: it took {}", seconds_text(limits_.cpu_time), seconds_text(spent)),
         culprit);
}

void ResourceMonitor::note_oversized_write() {
  if (limits_.file_size != 0)
    exceed(Fault::Kind::file_size_limit,
           fmt::format("over the file size limit of {}: a write was refused", size_text(limits_.file_size)));
}

std::uint64_t ResourceMonitor::layer_bytes() const {
  return limits_.memory != 0 && slot_.active_sandbox != nullptr ? slot_.active_sandbox->layer_bytes() : 0;
}

void ResourceMonitor::ask_kernel() {
  // Files written in the sandbox are not added to the processes' memory, since they may have those files mapped.
  note_memory(std::max(layer_bytes(), earlier_layer_bytes_) - earlier_layer_bytes_);
  if (!slot_.cgroup) return;
  const LimitedCgroup::Refusals refusals = slot_.cgroup->refusals();
  if (limits_.memory != 0 && refusals.memory > earlier_refusals_.memory) {
    usage_.peak_memory = std::max(usage_.peak_memory, limits_.memory);
    exceed(Fault::Kind::memory_limit,
           fmt::format("over the memory limit of {}: the kernel killed it at that limit", size_text(limits_.memory)));
  }
  if (limits_.processes != 0 && refusals.tasks > earlier_refusals_.tasks) {
    exceed(Fault::Kind::process_limit,
           fmt::format("over the process limit of {}: the kernel refused to start more", limits_.processes));
  }
}

void ResourceMonitor::look(pid_t server) {
  if (limits_.memory != 0) note_memory(slot_.channels.journal().state.peak_past_limit);
  const Duration start = slot_.link.now();
  if (start < next_look_ || excess_) return;
  const Duration cpu_before = own_cpu_time();
  const TreeUsage tree = measure_descendants(slot_.kept, server, usage_.peak_memory, cpu_tally_);
  if (limits_.processes != 0 && tree.tasks > limits_.processes) {
    exceed(Fault::Kind::process_limit,
           fmt::format("over the process limit of {}: it had {} processes and threads", limits_.processes, tree.tasks));
  }
  rest_ =
      tree.cpu_time - usage_.cpu_time > 1ms ? 0s : std::min<Duration>(2 * (rest_ + idle_interval), longest_interval);
  note_memory(tree.memory, tree.largest);
  note_cpu_time(tree.cpu_time, tree.busiest);
  ask_kernel();
  const Duration cost = own_cpu_time() - cpu_before;
  next_look_ = start + (is_strict_ ? std::max<Duration>(strict_interval, strict_pause * cost)
                                   : std::max<Duration>({idle_interval, rest_, idle_pause * cost}));
}

void ResourceMonitor::note_exit_of(pid_t process) { note_memory(peak_memory_of(process)); }

void ResourceMonitor::note_end(Usage account, bool was_forked) {
  ask_kernel();
  // A spawned process's peak includes the memory that it had as a copy of the executor, before its exec.
  if (was_forked || account.peak_memory > own_resident_memory()) {
    note_memory(account.peak_memory);
  } else if (usage_.peak_memory == 0) {
    usage_.peak_memory = account.peak_memory;
  }
  note_cpu_time(account.cpu_time);
}

}  // namespace cordon
