#include "isolation/tracing/snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "isolation/process_tree.hpp"
#include "isolation/tracing/halted_threads.hpp"

namespace cordon {
namespace {

constexpr std::size_t most_stacks = 256;

void read_stacks(const SnapshotRequest& request, std::span<const pid_t> threads, StackReader& reader,
                 Snapshot& snapshot) {
  std::vector<StoppedThread> stopped;
  for (const pid_t thread : threads.first(std::min(threads.size(), most_stacks))) {
    const auto fault = request.faults.find(thread);
    stopped.push_back({thread, fault == request.faults.end() ? std::nullopt : std::optional(fault->second)});
  }
  std::vector<ThreadFrames> read = reader.read(stopped);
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
                           {.title = std::move(title),
                            .frames = std::move(read[index].frames),
                            .thread = thread,
                            .awaited = std::move(read[index].awaited)});
  }
}

}  // namespace

Snapshot take_snapshot(const SnapshotRequest& request, StackReader& reader) {
  std::vector<pid_t> threads = numbered_entries(fmt::format("/proc/{}/task", request.process));
  const auto put_first = [&](pid_t first) {
    std::stable_partition(threads.begin(), threads.end(), [&](pid_t thread) { return thread == first; });
  };
  put_first(request.first_thread);
  const HaltedThreads halted(threads);
  threads = halted.stopped();

  Snapshot snapshot;
  read_stacks(request, threads, reader, snapshot);
  if (snapshot.stacks.empty()) {
    snapshot.why_no_stack = halted.refusal() != 0
                                ? fmt::format("ptrace was refused: {}", std::strerror(halted.refusal()))
                                : "the process did not stop to be examined";
    return snapshot;
  }
  snapshot.unflushed = reader.read_unflushed(threads.front());
  if (request.deserves_core || snapshot.thread_in_fault_handler != 0) {
    put_first(snapshot.stacks.front().thread);
    const std::string core = reader.cores().add(request.process, threads, request.signal);
    for (Stack& stack : snapshot.stacks) stack.core = core;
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
