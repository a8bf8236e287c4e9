// What the parts of the preload share. All of it runs inside users' programs, so it uses libc alone, and
// raw system calls where a sanitizer or a test's own mock could stand in the way.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "preload/journal.hpp"

#define CORDON_INTERPOSE extern "C" __attribute__((visibility("default")))

namespace cordon::preload {

// Null in a process that no executor started.
extern journal::Journal* shared;

// Makes the calling process the journal's only writer. The children that it forks cannot write there.
void claim_journal();
bool owns_journal();
bool is_journal_owner(long process);
// The kernel's peak memory includes what the process had before its exec, as a copy of the executor.
void note_inherited_peak();

void append(journal::Record::Kind kind, const void* bytes = nullptr, std::size_t size = 0, std::uint8_t file = 0);

// Waits until the word changes from `value`, or for that many milliseconds.
void await_change(const std::atomic<std::uint32_t>& word, std::uint32_t value, int milliseconds);
void wake_executor();

void apply_environment(const char* changes, std::size_t size);

// Returns in each process that is to run a case: true in a forked child, false when told to run in place.
bool serve_forks();

// A fork server calls the first before the program's constructors, so that its exit handler comes after all
// destructors. It calls the second before a fork, and the third once that child has ended.
void prepare_bindings();
void ask_for_bindings();
void adopt_bindings();

void install_exit_hooks();

// For a framework that forks a child for each case. The child calls the first, and its parent the other two.
void begin_case_process(int expected_signal, int expected_status);
void report_case_process_hung();
void end_case_process();
// Call it from a framework's handler. Has the stacks taken of a process that is not traced.
void report_handled_fault(int signal);

// For a framework that has hooks. The first is called once, and the second in each process that goes on to `main`.
void install_hooks();
void read_hook_selection();
// Does both for a program that no executor started, if hooks::case_variable is set.
void select_case_from_environment();

// Call it before a report. Records where this thread's last caught exception was thrown, unless that is recorded.
void report_caught_exception();

void follow_gtest_event(const char* bytes, std::size_t size);
// Call the first before `main`, and the second after each event.
void find_gtest_properties();
void follow_gtest_properties(bool has_case_ended);
// Turns listing on, for a `main` that ignores its arguments.
void prepare_gtest_listing();
// Call it before the start-up's variables are removed from the environment.
void keep_gtest_stream_target();
// For a listing, at its end.
void check_gtest_filter();

// For the fork at the case in other frameworks. The first is called before the program's constructors, and the second
// before `main`.
void place_landmarks();
void give_up_without_landmarks();
void follow_opened_report();
void follow_written_report();

// In a child that was forked at the case, spares the framework from freeing all the other cases. That would copy every
// page that holds one.
void prepare_framework_exit();

// Looks up the libc functions that the report tap wraps. That is not safe later, inside a signal handler.
void prepare_report_tap();

// The definition that an interposed function hides.
template <typename Function>
Function* next_definition(std::atomic<Function*>& cache, const char* name) {
  Function* function = cache.load(std::memory_order_relaxed);
  if (function == nullptr) {
    function = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
    cache.store(function, std::memory_order_relaxed);
  }
  return function;
}

}  // namespace cordon::preload
