// The calls of multi-process tests. This runs inside users' programs.
#include "cordon/client.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "protocol/call_log.hpp"
#include "protocol/calling.hpp"
#include "stages.hpp"

namespace cordon::client {
namespace {

// Without an executor, only the exit status can say that a call failed the test.
void conclude_alone(int status, void* /*unused*/) {
  if (status != 0 || conclude_call_log() != Outcome::failed) return;
  std::fflush(nullptr);
  _exit(EXIT_FAILURE);
}

// Runs when the library is loaded, since a child may be the first to call.
[[gnu::constructor]] void begin_alone() {
  if (is_inside_test()) return;
  open_call_log();
  on_exit(conclude_alone, nullptr);
}

}  // namespace

void identify(std::string_view name) { place_call(call::Identify{std::string(name)}); }

void report_result(std::string_view name, std::chrono::duration<double> elapsed, bool failed,
                   std::string_view message) {
  place_call(ReportedResult{std::string(name), time_in_call(elapsed.count()), failed, std::string(message)});
}

void fail(std::string_view message) {
  if (!staged::fail_running_case(std::string(message))) place_call(call::Fail{std::string(message)});
}

void done() { place_call(call::Done{}); }

void teardown() { place_call(call::Teardown{}); }

void will_terminate(std::chrono::duration<double> within) {
  place_call(call::WillTerminate{time_in_call(within.count())});
}

void set_test_point_count(std::int64_t count) { place_call(call::SetTestPointCount{count}); }

void pass_test_point() { place_call(call::PassTestPoint{}); }

void put(std::string_view key, std::string_view value) { place_call(call::Put{std::string(key), std::string(value)}); }

std::string get(std::string_view key) { return place_call(call::Get{std::string(key)}); }

void observe_child(pid_t child) { place_call(call::ObserveChild{child}); }

std::string fault_of_child(pid_t child) { return place_call(call::FaultOfChild{child}); }

void report_child_crash(pid_t child, std::string_view message) {
  place_call(call::ChildCrashed{child, std::string(message.substr(0, call_size_limit / 2))});
}

}  // namespace cordon::client
