#include "awaited_lock.hpp"

#include <pthread.h>

#include <algorithm>

#include "isolation/process_tree.hpp"
#include "protocol/frames.hpp"

namespace cordon {
namespace {

// Above the public function there are only its own helpers, which have no names in a stripped libc.
bool is_inside(std::span<const Frame> frames, Phrases functions) {
  return std::ranges::any_of(frames.first(std::min<std::size_t>(frames.size(), 4)),
                             [&](const Frame& frame) { return contains_any(frame.function, functions); });
}

AwaitedLock held_by(Address lock, pid_t holder) {
  if (holder <= 0) return {lock};
  const auto thread = process_info(holder);
  const bool is_alive = thread && thread->state != 'Z' && thread->state != 'X';
  return {lock, "", is_alive ? AwaitedLock::Holder::thread : AwaitedLock::Holder::exited_thread, holder};
}

}  // namespace

AwaitedLock awaited_lock_of(const Registers& registers, std::span<const Frame> frames, ProcessMemory& memory) {
  const std::optional<Address> futex = blocked_call_argument(registers, memory);
  if (!futex) return {};
  if (is_inside(frames, {"thread_mutex_lock", "thread_mutex_timedlock", "thread_mutex_clocklock", "mtx_lock"})) {
    const auto mutex = memory.read<pthread_mutex_t>(*futex);
    return mutex ? held_by(*futex, mutex->__data.__owner) : AwaitedLock{};
  }
  if (!is_inside(frames, {"rwlock_rdlock", "rwlock_wrlock", "rwlock_timed", "rwlock_clock"})) return {};
  // A waiter sleeps on one of two neighbouring words, which their alignment tells apart. Both are below 4, unlike the
  // count of readers at the lock's start, on which a reader sleeps if the lock prefers writers.
  const bool is_count = memory.read<std::uint32_t>(*futex) > 3U;
  const Address lock = is_count ? *futex : (*futex & ~Address{7}) - offsetof(pthread_rwlock_t, __data.__wrphase_futex);
  const auto rwlock = memory.read<pthread_rwlock_t>(lock);
  if (!rwlock) return {};
  return rwlock->__data.__cur_writer != 0 ? held_by(lock, rwlock->__data.__cur_writer)
                                          : AwaitedLock{lock, "", AwaitedLock::Holder::readers};
}

}  // namespace cordon
