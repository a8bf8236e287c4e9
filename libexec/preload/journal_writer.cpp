// Appends records to the journal's ring.
#include <linux/futex.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <ctime>

#include "preload/preload.hpp"

namespace cordon::preload {

journal::Journal* shared = nullptr;

namespace {

long owner = 0;
std::uint64_t inherited_peak = 0;
std::atomic<long> writing_thread{0};

// The bytes that the executor has read, plus those still in the pipe.
std::uint64_t printed_to(int descriptor, const journal::PipeCount& count) {
  for (;;) {
    const std::uint32_t sequence = count.sequence;
    const std::uint64_t consumed = count.consumed;
    int waiting = 0;
    syscall(SYS_ioctl, descriptor, FIONREAD, &waiting);
    if (sequence % 2 == 0 && count.sequence == sequence) {
      return consumed + static_cast<std::uint64_t>(std::max(waiting, 0));
    }
    syscall(SYS_sched_yield);
  }
}

void flush_standard_output() {
  if (ftrylockfile(stdout) != 0) return;
  fflush_unlocked(stdout);
  funlockfile(stdout);
}

journal::Usage usage_of(int whom) {
  rusage used{};
  syscall(SYS_getrusage, whom, &used);
  return journal::usage_from(used);
}

// A case that has exceeded its limit since the executor last measured must not end, or the next would be blamed.
journal::Usage checked_usage() {
  const journal::Usage own = usage_of(RUSAGE_SELF);
  const journal::Usage children = usage_of(RUSAGE_CHILDREN);
  const std::uint64_t peak = std::max(own.peak_memory > inherited_peak ? own.peak_memory : 0, children.peak_memory);
  while (shared->settings.memory_limit != 0 && peak > shared->settings.memory_limit) {
    shared->state.peak_past_limit = peak;
    wake_executor();
    await_change(shared->state.attached, shared->state.attached, 1000);
  }
  return {peak, own.cpu_nanoseconds + children.cpu_nanoseconds};
}

// No memcpy: ThreadSanitizer would see it, but not the lock around it.
void put(std::uint64_t position, const void* bytes, std::size_t size) {
  for (std::size_t index = 0; index < size; ++index) {
    shared->ring[(position + index) % journal::ring_size] = static_cast<const std::byte*>(bytes)[index];
  }
}

void put_record(const journal::Record& record, const void* bytes) {
  journal::State& state = shared->state;
  const std::uint64_t start = state.written;
  const std::uint64_t end = start + sizeof record + record.size;
  while (end - state.read > journal::ring_size) {
    wake_executor();
    await_change(state.attached, state.attached, 1);
  }
  put(start, &record, sizeof record);
  put(start + sizeof record, bytes, record.size);
  state.written = end;
}

}  // namespace

void note_inherited_peak() { inherited_peak = usage_of(RUSAGE_SELF).peak_memory; }

void claim_journal() { owner = syscall(SYS_getpid, journal::own_call_mark); }

bool is_journal_owner(long process) { return process == owner; }

bool owns_journal() { return shared != nullptr && is_journal_owner(syscall(SYS_getpid, journal::own_call_mark)); }

void await_change(const std::atomic<std::uint32_t>& word, std::uint32_t value, int milliseconds) {
  const timespec limit{milliseconds / 1000, milliseconds % 1000 * 1'000'000L};
  syscall(SYS_futex, &word, FUTEX_WAIT, value, &limit);
}

void wake_executor() { syscall(SYS_kill, shared->settings.executor, SIGCHLD); }

void append(journal::Record::Kind kind, const void* bytes, std::size_t size, std::uint8_t file) {
  if (!owns_journal()) return;
  const int saved_errno = errno;
  journal::Record record{kind, file};
  if (shared->settings.place_output && kind == journal::Record::Kind::report) {
    flush_standard_output();
    record.printed = {printed_to(STDOUT_FILENO, shared->pipes[0]), printed_to(STDERR_FILENO, shared->pipes[1])};
    record.usage = checked_usage();
  }
  timespec now{};
  syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
  record.monotonic_nanoseconds = now.tv_sec * 1'000'000'000L + now.tv_nsec;

  const long self = syscall(SYS_gettid, journal::own_call_mark);
  for (long holder = 0; !writing_thread.compare_exchange_strong(holder, self); holder = 0) {
    if (holder == self) return;  // a signal handler interrupted this very function
    syscall(SYS_sched_yield);
  }
  std::size_t sent = 0;
  do {
    record.size = static_cast<std::uint32_t>(std::min(size - sent, journal::record_size_limit));
    put_record(record, static_cast<const std::byte*>(bytes) + sent);
    sent += record.size;
  } while (sent < size);
  writing_thread = 0;
  errno = saved_errno;
}

}  // namespace cordon::preload
