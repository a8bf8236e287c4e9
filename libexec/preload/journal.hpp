// The memory that an executor shares with the preload inside a test's process. What is written here
// survives a crash and closed descriptors, and printed text cannot forge it.
#pragma once

#include <sys/resource.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "preload/case_fork_messages.hpp"

namespace cordon::journal {

// Names the inherited descriptor of the journal's memory.
inline constexpr const char* descriptor_variable = "CORDON_JOURNAL";

// GoogleTest streams its events to this host. The preload redirects that connection into the journal.
inline constexpr const char* stream_host = "cordon.invalid";

// What is written to this descriptor goes into the journal. No real file has it: it is just below the kernel's default
// ceiling, and within ThreadSanitizer's table.
inline constexpr int tap_descriptor = 1'048'570;

// An extra argument for getpid, gettid and getppid, which the kernel ignores. It tells the tracer of a fork server's
// start-up that the call comes from the preload. On getppid, it also means that the start-up is over.
inline constexpr std::uint64_t own_call_mark = 0xc0d07f0c;

enum class ForkPoint : std::uint8_t {
  none,
  before_main,
  marked_by_program,
  at_gtest_filter,
  at_landmark,
  at_report,  // as the framework opens it; its first write begins the case
};

// One byte from the executor to a fork server.
enum class Order : char { fork = 'f', run_in_place = 'p' };

struct Usage {
  std::uint64_t peak_memory;
  std::int64_t cpu_nanoseconds;
};

inline Usage usage_from(const rusage& used) {
  return {static_cast<std::uint64_t>(used.ru_maxrss) * 1024,
          (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1'000'000'000L +
              (used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1000};
}

// From a fork server to the executor.
struct ServerEvent {
  enum class Kind : std::uint8_t { forked, fork_failed, ended };
  Kind kind;
  bool has_orphans;
  std::int32_t value;  // a pid, an errno or a wait status
  Usage usage;
};

// Strings, each ended by a zero byte.
template <std::size_t Capacity>
struct Strings {
  std::uint32_t size;
  std::array<char, Capacity> bytes;
};

// How much of a pipe the executor has read. The sequence is odd during a read.
struct PipeCount {
  std::atomic<std::uint32_t> sequence;
  std::atomic<std::uint64_t> consumed;
};

struct Record {
  // `thrown` tells of the exception that was caught last before a report: its number in four bytes, its mangled type,
  // then for each frame an offset of eight bytes and a module's path. Each text ends in a zero byte. It is empty when
  // the throw was not seen.
  enum class Kind : std::uint8_t { report, thrown, file_copy, exit_entered, sanitizer_stop };
  Kind kind;
  std::uint8_t file;   // for `file_copy`: which file
  std::uint32_t size;  // of the bytes that follow
  std::int64_t monotonic_nanoseconds;
  // How much the process had printed to each stream, and had used; zero unless Settings::place_output.
  std::array<std::uint64_t, 2> printed;
  Usage usage;
};

inline constexpr std::size_t most_copied_files = 8;
inline constexpr std::size_t ring_size = std::size_t{1} << 20;
inline constexpr std::size_t record_size_limit = std::size_t{1} << 16;

// Set by the executor before a process starts.
struct Settings {
  std::int32_t executor;
  std::int32_t server_socket;
  ForkPoint fork_point;
  bool sanitized;
  bool call_for_stacks;  // the process is not traced, so it must ask for its stacks to be taken
  bool place_output;
  bool has_case_environment;  // spares most children a page fault
  bool reenters_folder;       // a forked child must, since the sandbox has mounted a new one
  std::uint64_t memory_limit;
  std::array<char, 64> tapped_file;  // what is written to this path goes into the journal
  // What `main` writes to files of its own is copied into the journal: until the tapped file is opened, or always.
  bool copies_files;
  bool copies_files_always;
  bool lists_gtest;
  std::array<char, 16> hooked_framework;  // empty: no hooks
  std::array<char, 256> hook_input;       // the path of the file that selects its cases
};

// The child that a framework has forked to run one case. While it lives, each call for stacks is about it.
struct CaseProcess {
  // Values of State::caller_signal.
  static constexpr int has_begun = -1;
  static constexpr int has_hung = -2;

  std::atomic<std::int32_t> pid;
  // The end that passes, and needs no stack.
  std::atomic<std::int32_t> expected_signal;
  std::atomic<std::int32_t> expected_status;
};

// A thread that is about to throw, and waits while the executor copies what its frames refer to.
struct PausedThrow {
  std::atomic<std::uint64_t> context;  // the address of its mcontext_t; zero while no thread uses this
  std::atomic<std::uint32_t> number;   // either side sets it to zero to end the wait
};

// Zeroed by the executor before each process starts or forks.
struct State {
  std::atomic<std::uint32_t> released;  // a forked child waits for this, so that it can be traced
  std::atomic<std::uint32_t> attached;
  std::atomic<std::uint32_t> main_entered;
  std::atomic<std::uint32_t> main_returned;
  std::atomic<std::uint32_t> exit_called;         // `exit` or `_exit`
  std::atomic<std::uint32_t> has_own_filter;      // a GoogleTest listing ended with a filter other than *
  std::atomic<std::uint32_t> has_cases_in_child;  // a hook was reached in a process that `main` had forked
  std::atomic<std::uint32_t> began_second_run;    // of the framework, in a child that was forked at the case
  std::atomic<std::uint32_t> stack_caller;        // the thread that waits for its stack to be taken
  std::atomic<std::int32_t> caller_signal;
  CaseProcess case_process;
  PausedThrow paused_throw;
  std::atomic<std::uint64_t> peak_past_limit;  // the process waits to be killed
  std::atomic<std::uint64_t> written;
  std::atomic<std::uint64_t> read;
};

namespace gtest_symbol {
inline constexpr const char* instance = "_ZN7testing8UnitTest11GetInstanceEv";
inline constexpr const char* filter = "_ZN7testing18FLAGS_gtest_filterB5cxx11E";
inline constexpr const char* shuffle = "_ZN7testing19FLAGS_gtest_shuffleE";
inline constexpr const char* list_tests = "_ZN7testing22FLAGS_gtest_list_testsE";
inline constexpr const char* abseil_filter = "_Z18FLAGS_gtest_filterB5cxx11";
inline constexpr const char* abseil_shuffle = "FLAGS_gtest_shuffle";
}  // namespace gtest_symbol

// What GoogleTest's fork at the case needs besides its edits. The 64-bit numbers are addresses in the server.
struct Gtest {
  // From the executor, before the start.
  bool shares_setup;  // fork only after the suite's set-up
  bool spares_teardown;
  // From the preload, at the fork point.
  std::uint64_t unit_test;
  std::uint64_t filter;
  std::uint64_t shuffle;
  // From the executor, for a shared set-up: a vector, and the suite's set-up and teardown functions.
  std::uint64_t environments;
  std::uint64_t suite_hooks;
  std::uint32_t edits_to_choose_suite;
};

struct Journal {
  Settings settings;
  State state;
  Gtest gtest;
  std::array<PipeCount, 2> pipes;
  CaseFork case_fork;
  std::array<std::byte, ring_size> ring;
  // Environment changes, NAME=value or NAME, that hide cordon from the test's children.
  Strings<std::size_t{1} << 14> restore_at_load;
  Strings<std::size_t{1} << 14> restore_at_main;
  // For a forked child.
  Strings<std::size_t{1} << 14> environment;
  Strings<std::size_t{1} << 18> arguments;
};

}  // namespace cordon::journal
