#include "isolation/tracing/halted_threads.hpp"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <cerrno>
#include <thread>

#include "isolation/process_tree.hpp"
#include "isolation/stacks/stack_reader.hpp"

namespace cordon {
namespace {

bool is_alive(pid_t thread) {
  const auto info = process_info(thread);
  return info && info->state != 'Z' && info->state != 'X';
}

void detach(pid_t thread) {
  siginfo_t stop{};
  waitid(P_PID, static_cast<id_t>(thread), &stop, WSTOPPED | WNOHANG | WNOWAIT | __WALL);
  const bool holds_signal = stop.si_pid == thread && stop.si_status >> 8 == 0;
  ptrace(PTRACE_DETACH, thread, nullptr, holds_signal ? long{stop.si_status} : 0L);
}

}  // namespace

// A thread that sleeps in a device or a dead network file system never stops.
bool await_stop(pid_t thread, std::chrono::steady_clock::time_point since) {
  using namespace std::chrono_literals;
  while (!position_of(thread)) {
    if (std::chrono::steady_clock::now() > since + 2s || !is_alive(thread)) return false;
    std::this_thread::sleep_for(50us);
  }
  return true;
}

HaltedThreads::HaltedThreads(std::span<const pid_t> threads) {
  for (const pid_t thread : threads) {
    if (!position_of(thread)) {
      if (!is_alive(thread)) continue;
      const int seize_error = ptrace(PTRACE_SEIZE, thread, nullptr, long{PTRACE_O_TRACESYSGOOD}) == 0 ? 0 : errno;
      if (seize_error == 0) borrowed_.push_back(thread);
      if (ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr) != 0) {
        refusal_ = seize_error;
        continue;
      }
    }
    stopped_.push_back(thread);
  }
  const auto since = std::chrono::steady_clock::now();
  std::erase_if(stopped_, [&](pid_t thread) { return !await_stop(thread, since); });
}

HaltedThreads::~HaltedThreads() {
  for (const pid_t thread : borrowed_) detach(thread);
}

}  // namespace cordon
