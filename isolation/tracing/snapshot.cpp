#include "isolation/tracing/snapshot.hpp"

#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

#include "isolation/process_tree.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t thread_limit = 256;

bool is_alive(pid_t thread) {
  const auto info = process_info(thread);
  return info && info->state != 'Z' && info->state != 'X';
}

// A thread that sleeps in a device or a dead network file system never stops.
bool await_stop(pid_t thread, std::chrono::steady_clock::time_point deadline) {
  while (!position_of(thread)) {
    if (std::chrono::steady_clock::now() > deadline || !is_alive(thread)) return false;
    std::this_thread::sleep_for(50us);
  }
  return true;
}

void detach(pid_t thread) {
  siginfo_t stop{};
  waitid(P_PID, static_cast<id_t>(thread), &stop, WSTOPPED | WNOHANG | WNOWAIT | __WALL);
  const bool holds_signal = stop.si_pid == thread && stop.si_status >> 8 == 0;
  ptrace(PTRACE_DETACH, thread, nullptr, holds_signal ? long{stop.si_status} : 0L);
}

}  // namespace

Snapshot take_snapshot(const SnapshotRequest& request, StackReader& reader) {
  std::vector<pid_t> threads = numbered_entries(fmt::format("/proc/{}/task", request.process));
  std::stable_partition(threads.begin(), threads.end(), [&](pid_t thread) { return thread == request.first_thread; });
  threads.resize(std::min(threads.size(), thread_limit));

  Snapshot snapshot;
  std::vector<pid_t> halting;
  std::vector<pid_t> borrowed;
  int refusal = 0;
  for (const pid_t thread : threads) {
    if (!position_of(thread)) {
      if (!is_alive(thread)) continue;
      const int seize_error = ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) == 0 ? 0 : errno;
      if (seize_error == 0) borrowed.push_back(thread);
      if (ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr) != 0) {
        refusal = seize_error;
        continue;
      }
    }
    halting.push_back(thread);
  }
  std::vector<StoppedThread> stopped;
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  for (const pid_t thread : halting) {
    if (!await_stop(thread, deadline)) continue;
    const auto fault = request.faults.find(thread);
    stopped.push_back({thread, fault == request.faults.end() ? std::nullopt : std::optional(fault->second)});
  }

  if (!stopped.empty()) {
    std::vector<ThreadFrames> read = reader.read(stopped);
    snapshot.unflushed = reader.read_unflushed(stopped.front().id);
    for (std::size_t index = 0; index < read.size(); ++index) {
      if (read[index].frames.empty()) continue;
      const pid_t thread = stopped[index].id;
      const bool is_fault = read[index].in_fault_handler && snapshot.thread_in_fault_handler == 0;
      if (is_fault) snapshot.thread_in_fault_handler = thread;
      std::string title = fmt::format("thread {}", thread);
      if (is_fault || (thread == request.first_thread && !request.first_label.empty())) {
        title += fmt::format(" ({})", is_fault ? "crashed" : request.first_label);
      }
      snapshot.stacks.insert(is_fault ? snapshot.stacks.begin() : snapshot.stacks.end(),
                             {std::move(title), std::move(read[index].frames)});
    }
  }
  for (const pid_t thread : borrowed) detach(thread);
  if (snapshot.stacks.empty()) {
    snapshot.why_no_stack = refusal != 0 ? fmt::format("ptrace was refused: {}", std::strerror(refusal))
                                         : "the process did not stop to be examined";
  }
  return snapshot;
}

void mark_other_process(std::vector<Stack>& stacks, const std::string& process) {
  for (Stack& stack : stacks) {
    stack.title += " of " + process;
    stack.in_other_process = true;
  }
}

}  // namespace cordon
