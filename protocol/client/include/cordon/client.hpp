// Calls through which the processes of one test work together. docs/multi-process-tests.md has the rules.
// Any thread may call. Each call waits for its answer, and throws std::runtime_error if none can come.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace cordon::client {

// Names this process in reports.
void identify(std::string_view name);

// One finished case, which the reports list. A failed one fails the test.
void report_result(std::string_view name, std::chrono::duration<double> elapsed, bool failed,
                   std::string_view message = {});

// Fails the test, which goes on.
void fail(std::string_view message);

// This process may now leave. One that has made any call here must end with this or one of the next two.
void done();

// The whole test is over. Its other processes are stopped, once those that promised to terminate have.
void teardown();

// This process will end within that time, in any way. Living longer fails the test.
void will_terminate(std::chrono::duration<double> within);
inline void will_terminate(double seconds) { will_terminate(std::chrono::duration<double>(seconds)); }

// This process must pass exactly `count` test points.
void set_test_point_count(std::int64_t count);
void pass_test_point();

// Each key has a queue, first in first out, that the test's processes share. `get` waits for a value.
void put(std::string_view key, std::string_view value);
std::string get(std::string_view key);

// For a harness that runs a program which cannot call. None of these needs a later `done`.
// Has cordon trace a child of this process, so that its stacks can be taken when it dies.
void observe_child(pid_t child);
// What ended an observed child, such as "SIGSEGV at address 0x0", even if its handler went on to exit. Empty when
// cordon saw no signal.
std::string fault_of_child(pid_t child);
// Makes the test unresolved, with the stacks of an observed child.
void report_child_crash(pid_t child, std::string_view message);

}  // namespace cordon::client
#pragma GCC visibility pop
