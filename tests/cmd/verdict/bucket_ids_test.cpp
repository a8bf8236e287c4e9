// Histories store bucket ids and users script against them. These are the ids of release 0.1: never update one.
#include <csignal>

#include "support/catch.hpp"
#include "verdict/judge.hpp"
#include "verdict/signature.hpp"

namespace cordon::bucket_ids {
namespace {

using Kind = Fault::Kind;

Frame own(std::string function) { return {std::move(function), "/src/own.cpp", 7, "/build/tests"}; }
Frame libc(std::string function) { return {std::move(function), "", 0, "/usr/lib/libc.so.6", 0x100}; }

// The innermost frames, below a function that a test calls.
Stack stack(std::vector<Frame> frames = {}, std::string function = "work()") {
  frames.insert(frames.end(), {own(std::move(function)), own("Suite_Case_Test::TestBody()")});
  return {"thread 7", std::move(frames)};
}

Stack of_child(Stack stack) { return {"thread 8 of process 8 (child)", std::move(stack.frames), "", true}; }
Stack thrown(const std::string& type) { return {type + " thrown", stack({libc("__cxa_throw")}).frames, type}; }

Fault access_to(std::uint64_t address, bool overflows = false) {
  return {Kind::signal, SIGSEGV, 0, overflows, true, address};
}

ProcessFacts ended(Ending ending, std::string detail, Fault fault, std::vector<Stack> stacks = {stack()}) {
  return {.cases = {{.started = true}},
          .latest = 0,
          .end = {.ending = ending,
                  .progress = Progress::before_done,
                  .detail = std::move(detail),
                  .fault = std::move(fault),
                  .stacks = std::move(stacks)}};
}

ProcessFacts crashed(const Fault& fault, std::vector<Stack> stacks = {stack()}) {
  return ended(Ending::crashed, describe(fault), fault, std::move(stacks));
}

ProcessFacts killed(int signal) { return crashed(Fault::of_signal(signal)); }

ProcessFacts aborted(const char* caller, const std::string& err) {
  ProcessFacts facts = crashed(Fault::of_signal(SIGABRT), {stack({libc("abort"), libc(caller)})});
  facts.cases[0].err = {err};
  return facts;
}

ProcessFacts hung(std::vector<Stack> stacks) { return ended(Ending::timed_out, "", {}, std::move(stacks)); }
ProcessFacts exited() { return ended(Ending::exited, "", {}, {stack({libc("exit")})}); }

ProcessFacts over(Kind limit, const std::string& name) {
  return ended(Ending::over_limit, "over the " + name + " limit of 4: it had 5", {limit});
}

ProcessFacts deserted(const Fault& fault) {
  return ended(Ending::deserted, "process 8 ended without done: " + describe(fault), fault);
}

ProcessFacts sanitized(const std::string& report, std::vector<Stack> stacks = {stack()}) {
  ProcessFacts facts = ended(Ending::exited, report, Fault::of_sanitizer(report), std::move(stacks));
  facts.end.sanitizer = SanitizerStop::while_running;
  return facts;
}

ProcessFacts failed(std::vector<Failure> failures) {
  return {.cases = {{.started = true, .outcome = Outcome::failed, .failures = std::move(failures)}},
          .latest = 0,
          .end = {.exit_status = 1, .progress = Progress::done}};
}

ProcessFacts failed(Failure::Kind kind, std::string text, Stack where = stack(), Fault fault = {}) {
  return failed({{kind, Stage::test, std::move(text), {std::move(where)}, std::move(fault)}});
}

ProcessFacts passed() { return {.cases = {{.started = true, .outcome = Outcome::passed}}, .latest = 0}; }

ProcessFacts leaking(ProcessFacts facts) {
  facts.end = sanitized("LeakSanitizer: detected memory leaks", {stack({libc("malloc")}, "load()")}).end;
  facts.end.sanitizer = SanitizerStop::at_exit;
  facts.end.progress = Progress::done;
  return facts;
}

ProcessFacts during_exit(ProcessFacts facts) {
  facts.end.exit_entered = true;
  return facts;
}

ProcessFacts in_setup_command(ProcessFacts facts) {
  facts.end.stage = Stage::setup;
  return {.cases = {{}}, .end = {.ending = Ending::not_spawned}, .failed_stages = {facts.end}};
}

enum class Seen : std::uint8_t { in_run, in_listing, only_in_batch };

struct Pinned {
  std::string bucket;
  ProcessFacts facts;
  Seen seen = Seen::in_run;
};

std::string bucket_of(const Pinned& pinned) {
  Attempt attempt =
      pinned.seen == Seen::in_listing ? judge_broken_listing(pinned.facts, {}) : *judge(pinned.facts, {}).attempts[0];
  if (pinned.seen == Seen::only_in_batch)
    attempt.verdict = attempt.verdict.restated(Cause::order_dependent, Stage::unknown, "only in a batch\n");
  const std::optional<Signature> signature = signature_of(attempt, "suite", "case");
  return signature ? signature->id() + " " + signature->diagnosis : "none";
}

std::vector<Pinned> pinned_buckets() {
  constexpr auto assertion = Failure::Kind::assertion;
  constexpr auto exception = Failure::Kind::exception;
  constexpr auto crash = Failure::Kind::crash;
  constexpr auto no_done = Failure::Kind::no_done;
  constexpr auto sanitizer = Failure::Kind::sanitizer;
  Frame recursive = own("descend(int)");
  recursive.cycle = 1;
  recursive.repeats = 9000;
  const Stack sleeping = stack({libc("nanosleep")}, "await()");
  const Stack joining = stack({libc("pthread_join")}, "join_all()");
  const auto locking = [](const char* function) { return stack({libc("pthread_mutex_lock")}, function); };
  const std::string terminate = "terminate called after throwing an instance of ";
  const std::string use_after_free = "AddressSanitizer: heap-use-after-free on address 0x602\nREAD of size 4";
  return {
      {"d272b0fa null dereference", crashed(access_to(0))},
      {"d272b0fa null dereference", crashed(access_to(0xffff))},
      {"0d7f45c0 invalid memory access", crashed(access_to(0x10000))},
      {"52d2047b call through a null pointer", crashed(access_to(0), {stack({Frame{}})})},
      {"91b0731e null dereference", crashed(access_to(0), {})},
      {"0fb31c5b null dereference", crashed(access_to(0), {{"thread 7", {{"", "", 0, "/build/tests", 0x1234}}}})},
      {"404df589 stack overflow", crashed(access_to(0x7ffc0000, true), {stack({recursive})})},
      {"404df589 stack overflow", crashed(Fault::of_signal(SIGSEGV), {stack({recursive})})},
      {"0d7f45c0 invalid memory access", killed(SIGSEGV)},
      {"cadbac76 bus error", killed(SIGBUS)},
      {"adf561d3 division by zero or arithmetic fault", killed(SIGFPE)},
      {"f38fe02e trap or illegal instruction", killed(SIGILL)},
      {"f38fe02e trap or illegal instruction", killed(SIGTRAP)},
      {"2b942475 write to a closed pipe", killed(SIGPIPE)},
      {"a35cd6ba forbidden system call", killed(SIGSYS)},
      {"8f7b2a84 killed, perhaps for lack of memory", killed(SIGKILL)},
      {"26da5eec killed by SIGTERM", killed(SIGTERM)},
      {"34e9e557 killed by signal 40", killed(40)},

      {"750f3de5 abort", aborted("", "")},
      {"dd02ad48 failed assert: n > 0",
       aborted("__assert_fail", "tests: a.c:3: void work(): Assertion `n > 0' failed.\n")},
      {"5998878b failed assert: ok",
       aborted("__assert_fail", "tests: a.c:3: void check(bool): Assertion `ok' failed.\n")},
      {"dd02ad48 failed assert: n > 0", aborted("__assert_fail", "Assertion failed: n > 0 (a.c: work: 3)\n")},
      {"1cdc66e5 uncaught exception: std::out_of_range",
       aborted("std::terminate()", terminate + "'std::out_of_range'\n  what():  at\n")},
      {"6e4057f7 out of memory", aborted("std::terminate()", terminate + "'std::bad_alloc'\n")},
      {"03267f75 std::terminate", aborted("std::terminate()", "terminate called without an active exception\n")},
      {"b0e93d8d call of a pure virtual function", aborted("__cxa_pure_virtual", "pure virtual method called\n")},
      {"1d53eff9 stack buffer overflow", aborted("__stack_chk_fail", "*** stack smashing detected ***: terminated\n")},
      {"7b0e4105 buffer overflow", aborted("__chk_fail", "*** buffer overflow detected ***: terminated\n")},
      {"dd6ba091 double free or heap corruption", aborted("free", "free(): double free detected in tcache 2\n")},

      {"40318a0d unexpected exception: std::out_of_range",
       failed(exception, "a.cpp:1: threw", thrown("std::out_of_range"))},
      {"6e4057f7 out of memory", failed(exception, "a.cpp:1: threw", thrown("std::bad_alloc"))},
      {"21cb155f unexpected exception", failed(exception, "a.cpp:1: threw")},
      {"none", failed({{exception, Stage::test, "a.cpp:1: threw"}})},
      {"none", failed(assertion, "a.cpp:1: 2 != 3")},
      {"d272b0fa null dereference", failed(crash, "SIGSEGV at address 0x0", stack(), access_to(0))},
      // What a harness passes to report_child_crash.
      {"d272b0fa null dereference", failed(crash, "SIGSEGV at address 0x8\nThe program on the terminal crashed.")},
      {"404df589 stack overflow", failed(crash, "SIGSEGV at address 0x7ffc0000 (stack overflow)", stack({recursive}))},
      {"ad8d1955 killed by signal 11", failed(crash, "the server died of signal 11")},
      {"1ad374cf crash", failed(crash, "the server died")},
      {"1ad374cf crash", failed(crash, use_after_free)},

      {"a3ee3dde exit before the end", exited()},
      {"a3ee3dde exit before the end", during_exit(killed(SIGSEGV))},
      {"a3ee3dde exit before the end", during_exit(hung({stack()}))},
      {"a3ee3dde exit before the end", deserted(Fault::of_exit(1))},
      {"d272b0fa null dereference", deserted(access_to(0))},
      {"a3ee3dde exit before the end", deserted(Fault::of_signal(40))},
      {"cadbac76 bus error",
       failed(no_done, "process 8 ended without done: SIGBUS", stack(), Fault::of_signal(SIGBUS))},

      {"3acad8c8 hang", hung({})},
      {"eb313050 hang", hung({stack({own("step()")})})},
      {"b8b15895 hang", hung({sleeping})},
      {"e00a8f28 deadlock, with every thread waiting", hung({joining})},
      {"c6495a15 deadlock, waiting for locks", hung({joining, locking("audit()"), locking("transfer()")})},
      {"b8b15895 hang", hung({sleeping, locking("audit()")})},
      {"147352f5 hang", hung({joining, of_child(locking("audit()"))})},

      {"e72fa1be over the memory limit", over(Kind::memory_limit, "memory")},
      {"580b1723 over the CPU time limit", over(Kind::cpu_time_limit, "CPU time")},
      {"80531eec over the file size limit", over(Kind::file_size_limit, "file size")},
      {"b1ea2853 over the process limit", over(Kind::process_limit, "process")},
      {"764e4cbf its setup command: over the memory limit", in_setup_command(over(Kind::memory_limit, "memory"))},
      {"cadbac76 bus error", in_setup_command(killed(SIGBUS))},

      {"3941ba80 heap-use-after-free", sanitized(use_after_free)},
      {"d272b0fa null dereference", sanitized("AddressSanitizer: SEGV on unknown address 0x000000000010")},
      {"0d7f45c0 invalid memory access", sanitized("AddressSanitizer: SEGV on unknown address")},
      {"adf561d3 division by zero or arithmetic fault", sanitized("AddressSanitizer: FPE on unknown address 0x55")},
      {"750f3de5 abort", sanitized("AddressSanitizer: ABRT on unknown address 0x55")},
      {"404df589 stack overflow",
       sanitized("AddressSanitizer: stack-overflow on address 0x7ffc", {stack({recursive})})},
      {"6e4057f7 out of memory", sanitized("AddressSanitizer: requested allocation size 0xfff exceeds maximum")},
      {"3da22e0a use-of-uninitialized-value", sanitized("MemorySanitizer: use-of-uninitialized-value")},
      {"c3a1ef4d data race",
       sanitized("ThreadSanitizer: data race", {stack({}, "read_count()"), stack({}, "bump_count()")})},
      {"5ba9e0e1 sanitizer report", sanitized("")},
      {"b5fe13c4 index out of bounds",
       failed(sanitizer, "UndefinedBehaviorSanitizer: index 5 out of bounds for type 'int [4]'\nat a.cpp:3")},
      {"9eb2b830 memory leak", leaking(passed())},
      {"e8fa34ad memory leak", leaking(failed(sanitizer, use_after_free))},

      {"cadbac76 bus error", killed(SIGBUS), Seen::in_listing},
      {"none", crashed(access_to(0), {}), Seen::in_listing},
      {"b8b15895 hang", hung({sleeping}), Seen::in_listing},
      {"a3ee3dde exit before the end", exited(), Seen::in_listing},
      {"3941ba80 heap-use-after-free", sanitized(use_after_free), Seen::in_listing},
      {"e72fa1be over the memory limit", over(Kind::memory_limit, "memory"), Seen::in_listing},
      {"d272b0fa null dereference", crashed(access_to(0)), Seen::only_in_batch},
      {"a3ee3dde exit before the end", exited(), Seen::only_in_batch},
      {"e72fa1be over the memory limit", over(Kind::memory_limit, "memory"), Seen::only_in_batch},
      {"40318a0d unexpected exception: std::out_of_range",
       failed(exception, "a.cpp:1: threw", thrown("std::out_of_range")), Seen::only_in_batch},
      {"none", failed({{assertion, Stage::test, "a.cpp:1: 2 != 3"}}), Seen::only_in_batch},
      {"e8fa34ad memory leak", leaking(failed(assertion, "a.cpp:1: 2 != 3")), Seen::only_in_batch},
  };
}

TEST_CASE("bucket ids never change") {
  for (const Pinned& pinned : pinned_buckets()) CHECK(bucket_of(pinned) == pinned.bucket);
}

TEST_CASE("bucket ids do not depend on how cordon words a fault") {
  const auto reword = [](std::string& text, std::vector<Stack>& stacks, const Fault& fault) {
    if (fault.kind != Kind::none) text = "reworded";
    for (Stack& one : stacks) one.title = "reworded";
  };
  for (Pinned& pinned : pinned_buckets()) {
    ProcessFacts& facts = pinned.facts;
    reword(facts.end.detail, facts.end.stacks, facts.end.fault);
    for (ProcessEnded& stage : facts.failed_stages) reword(stage.detail, stage.stacks, stage.fault);
    for (Failure& failure : facts.cases[0].failures) reword(failure.text, failure.stacks, failure.fault);
    CHECK(bucket_of(pinned) == pinned.bucket);
  }
}

}  // namespace
}  // namespace cordon::bucket_ids
