// What a tracer asks of a stopped thread, and of the signal that it is about to get.
#pragma once

#include <sys/ptrace.h>
#include <sys/types.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "isolation/fork_hazards.hpp"
#include "isolation/program_image.hpp"
#include "isolation/stacks/stack_reader.hpp"

namespace cordon {

Fault fault_of(pid_t thread, int signal, const Position& position);

bool is_one_of(int signal, std::initializer_list<int> signals);
bool stops_process(int signal);
bool is_fault(int signal);
bool is_caught_or_ignored(pid_t thread, int signal);

// A field of /proc/THREAD/status, or zero.
std::uint64_t status_number(pid_t thread, std::string_view key, int base = 10);

// Why the program that the process has just become must not be traced; empty if it may be.
std::string_view obstacle_to_tracing(pid_t process, const ProgramImage& image);

// For a thread that has stopped on its way into a system call.
std::optional<SystemCall> entered_call_of(pid_t thread);

// Lets a stopped thread go on, still traced. SIGKILL may have moved it to its exit stop since its stop was reported.
// It then stays there, and waitpid reports that stop too.
void resume(pid_t thread, __ptrace_request request, long signal);

// For a thread that has ended and is not yet reaped: whether it is a process whose real parent cannot reap it until
// this process, its tracer, has done so.
bool is_kept_from_parent(pid_t thread);

// For a thread that has stopped to get a signal: whether the sender is alive, and outside this process's tree.
bool is_sent_from_outside(pid_t thread);

}  // namespace cordon
