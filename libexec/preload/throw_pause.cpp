#include "preload/throw_pause.hpp"

#include <ucontext.h>

#include <array>
#include <cerrno>

#include "preload/preload.hpp"

namespace cordon::preload {
namespace {

// The handlers that have had a pause since the last report. Each may be here twice.
std::array<std::atomic<std::uintptr_t>, 32> paused_handlers;
std::atomic<std::uint32_t> pauses;

bool claim_pause(std::uintptr_t handler) {
  int earlier = 0;
  for (std::uint32_t index = 0; index < pauses && index < paused_handlers.size(); ++index)
    earlier += paused_handlers[index] == handler ? 1 : 0;
  if (earlier >= 2 || pauses >= paused_handlers.size()) return false;
  paused_handlers[pauses++ % paused_handlers.size()] = handler;
  return true;
}

}  // namespace

void allow_more_pauses() {
  if (pauses != 0) pauses = 0;
}

void pause_at_throw(std::uint32_t number, std::uintptr_t handler) {
  // The system calls of a pause would make a fork server's start-up look unsafe to fork.
  const bool is_starting_up = shared->settings.fork_point != journal::ForkPoint::none && shared->state.released == 0;
  if (is_starting_up || !claim_pause(handler) || !owns_journal()) return;
  const int saved_errno = errno;
  journal::PausedThrow& paused = shared->state.paused_throw;
  ucontext_t context;
  getcontext(&context);
  if (std::uint64_t unused = 0;
      paused.context.compare_exchange_strong(unused, reinterpret_cast<std::uint64_t>(&context.uc_mcontext))) {
    paused.number = number;
    wake_executor();
    for (int waits = 0; waits < 10 && paused.number == number; ++waits) await_change(paused.number, number, 100);
    paused.number = 0;
    paused.context = 0;
  }
  errno = saved_errno;
}

}  // namespace cordon::preload
