#include <map>
#include <set>

#include "support/catch.hpp"
#include "support/cordon.hpp"
#include "verdict/frames.hpp"
#include "verdict/signature.hpp"

namespace cordon::testing {
namespace {

Frame own(std::string function) { return {std::move(function), "/src/own.cpp", 7, "/build/tests"}; }
Frame in_libc(std::string function) { return {std::move(function), "", 0, "/usr/lib/libc.so.6", 0x100}; }

Attempt fault(Cause cause, std::string message, const std::vector<std::vector<Frame>>& threads, std::string err = {}) {
  Attempt attempt{{Status::unresolved, cause, Stage::test, std::move(message)}};
  for (const std::vector<Frame>& frames : threads) attempt.stacks.push_back({"thread", frames});
  attempt.err = std::move(err);
  return attempt;
}

Attempt null_in(const std::vector<Frame>& frames) { return fault(Cause::crash, "SIGSEGV at address 0x8", {frames}); }
Attempt abort_in(const std::vector<Frame>& frames) { return fault(Cause::crash, "SIGABRT", {frames}); }

std::string id_of(const Attempt& attempt, std::string_view name = "case") {
  return signature_of(attempt, "suite", name).value().id();
}

std::string summary_of(const Attempt& attempt) {
  const std::optional<Signature> signature = signature_of(attempt, "suite", "case");
  return signature ? signature->diagnosis + " | " + signature->place : "none";
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST_CASE("a plain name is the same for an inlined function and a called one") {
  const auto [function, plain] = GENERATE(table<std::string, std::string>({
      {"(anonymous namespace)::Row::operator[](int) const", "Row::operator[]"},
      {"std::vector<int, std::allocator<int> > a::make<int>(char const*, void (*)(int))", "a::make"},
      {"a::name[abi:cxx11]() const &", "a::name"},
      {"bool a::operator< <int>(a::B<int> const&)", "a::operator<"},
      {"operator<<(std::ostream&, A const&)", "operator<<"},
      {"A::operator->() const", "A::operator->"},
      {"A::operator bool() const", "A::operator bool"},
      {"operator new[](unsigned long)", "operator new[]"},
      {"A::f(int) const::{lambda(int)#2}::operator()(int) const", "A::f::{lambda}::operator()"},
      {"A::f::{lambda}::operator()", "A::f::{lambda}::operator()"},
      {"A::f(int)::$_3::operator()(int) const", "A::f::{lambda}::operator()"},
      {"decltype ({parm#1}+(1)) add<(1>0)>(int)", "add"},
      {"operator_table(int)", "operator_table"},
      {"broken<(", "broken"},
  }));
  CHECK(plain_name(function) == plain);
}

TEST_CASE("faults get a plain diagnosis") {
  const std::vector<Frame> work{own("work()")};
  const auto sanitizer = [&](const char* message) { return summary_of(fault(Cause::sanitizer, message, {work})); };
  CHECK(sanitizer("AddressSanitizer: heap-use-after-free on address 0x602 at pc 0x55") == "heap-use-after-free | work");
  CHECK(sanitizer("AddressSanitizer: SEGV on unknown address 0x000000000010 (pc 0x55)") == "null dereference | work");
  CHECK(sanitizer("AddressSanitizer: requested allocation size 0xfff exceeds maximum") == "out of memory | work");
  CHECK(sanitizer("LeakSanitizer: detected memory leaks") == "memory leak | work");
  CHECK(sanitizer("UndefinedBehaviorSanitizer: signed integer overflow: 2147483647 + 1 cannot be represented") ==
        "signed integer overflow | work");
  CHECK(sanitizer("UndefinedBehaviorSanitizer: index 5 out of bounds for type 'int [4]'") ==
        "index out of bounds | work");
  CHECK(summary_of(fault(Cause::crash, "SIGFPE", {work})) == "division by zero or arithmetic fault | work");
  CHECK(summary_of(fault(Cause::listing, "could not list its cases: SIGBUS", {work})) == "bus error | work");
  CHECK(summary_of(fault(Cause::order_dependent, "in a batch\nSIGSEGV at address 0x0", {work})) ==
        "null dereference | work");
  CHECK(summary_of(fault(Cause::exception, "a.cpp:1: thrown", {{in_libc("__cxa_throw"), own("parse()")}})) ==
        "unexpected exception | parse");
  CHECK(summary_of(fault(Cause::assertion, "a.cpp:1: SIGSEGV expected", {})) == "none");
  CHECK(summary_of(fault(Cause::cancelled, "the run was cancelled", {work})) == "none");
}

TEST_CASE("an assert's text counts only if the stack does not speak against it") {
  const std::string words = "tests: a.c:3: void work(): Assertion `n > 0' failed.\n";
  CHECK(summary_of(fault(Cause::crash, "SIGABRT", {{in_libc("abort"), own("work()")}}, words)) == "abort | work");
  CHECK(id_of(fault(Cause::crash, "SIGABRT", {}, words), "A") == id_of(fault(Cause::crash, "SIGABRT", {}, words), "B"));
}

TEST_CASE("faults without a stack are not merged") {
  const Attempt bare = fault(Cause::crash, "SIGSEGV", {});
  CHECK(id_of(bare, "A") != id_of(bare, "B"));
}

TEST_CASE("an id never changes") { CHECK(id_of(null_in({own("Parser::peek()")})) == "fda184f4"); }

TEST_CASE("a statically linked runtime is passed over, and the user's look-alikes are not") {
  const auto linked = [](std::string function) { return Frame{std::move(function), "", 0, "/build/tests"}; };
  CHECK(summary_of(null_in({linked("__strlen_avx2"), linked("__interceptor_puts"), own("greet()")})) ==
        "null dereference | greet");
  for (const char* name : {"free", "NewWidget", "assert_sorted", "__mine", "logger::put", "A::operator+"}) {
    CHECK(summary_of(null_in({own(name), own("caller()")})) == std::string("null dereference | ") + name);
  }
}

TEST_CASE("a test's body counts when the fault is in it, or when it tells a helper what failed") {
  const Frame first = own("A_First_Test::TestBody()");
  const Frame second = own("A_Second_Test::TestBody()");
  CHECK(id_of(null_in({first})) != id_of(null_in({second})));
  CHECK(id_of(null_in({own("C_A_T_C_H_T_E_S_T_0()")})) == id_of(null_in({own("C_A_T_C_H_T_E_S_T_2()")})));
  CHECK(id_of(null_in({own("DOCTEST_ANON_FUNC_2()")}), "A") != id_of(null_in({own("DOCTEST_ANON_FUNC_2()")}), "B"));
  CHECK(id_of(abort_in({own("check(bool)"), first})) != id_of(abort_in({own("check(bool)"), second})));
  CHECK(id_of(abort_in({own("check_heap()"), first})) == id_of(abort_in({own("check_heap()"), second})));
}

TEST_CASE("libraries and logging helpers do not hide their callers") {
  const Frame library{"inflate", "", 0, "/usr/lib/libz.so.1"};
  CHECK(id_of(null_in({library, own("load()")})) != id_of(null_in({library, own("save()")})));
  CHECK(summary_of(abort_in({own("Log::SendToSink()"), own("Log::Flush()"), own("LogMessageFatal::~LogMessageFatal()"),
                             own("open_table()"), own("start()")})) == "abort | open_table");
}

TEST_CASE("a race is one bucket whichever access came second") {
  const std::vector<Frame> reading{own("read_count()")};
  const std::vector<Frame> writing{own("bump_count()")};
  CHECK(id_of(fault(Cause::sanitizer, "ThreadSanitizer: data race (pid=1)", {reading, writing})) ==
        id_of(fault(Cause::sanitizer, "ThreadSanitizer: data race (pid=2)", {writing, reading})));
}

TEST_CASE("a wait for a lock whose holder is busy is no deadlock") {
  CHECK(summary_of(fault(Cause::timeout, "still running after 1 s",
                         {{in_libc(""), in_libc("pthread_mutex_lock"), own("enter()")}, {own("grind()")}})) ==
        "hang | grind");
}

TEST_CASE("each planted bug is one bucket, the same with optimisation and shifted lines") {
  const std::map<std::string, std::string> planted{
      {"NullMember", "null dereference in read_header"},
      {"NullInFree", "null dereference in free_list"},
      {"NullInLibc", "null dereference in measure_name"},
      {"WildPointer", "invalid memory access in follow_stale_link"},
      {"SharedAccessorA", "null dereference in sum_row"},
      {"SharedAccessorB", "null dereference in print_row"},
      {"NullCall", "call through a null pointer in notify_listener"},
      {"SharedAssertA", "failed assert: condition in withdraw"},
      {"SharedAssertB", "failed assert: condition in rebalance"},
      {"SharedAssertC", "failed assert: condition in close_file"},
      {"SharedAbortA", "abort in load_config"},
      {"SharedAbortB", "abort in open_socket"},
      {"FirstAssert", "failed assert: width > 0 in resize"},
      {"SecondAssert", "failed assert: height > 0 in resize"},
      {"Recursion", "stack overflow in descend"},
      {"MutualRecursion", "stack overflow in parse_sum, parse_term"},
      {"DoubleFree", "double free or heap corruption in release_buffer"},
      {"Uncaught", "uncaught exception: std::out_of_range in look_up"},
      {"Caught", "unexpected exception: std::out_of_range in look_up"},
      {"OutOfMemory", "out of memory in reserve_all"},
      {"Exit", "exit before the end in give_up"},
      {"HangBlocked", "hang in await_reply"},
      {"HangBusy", "hang in converge"},
      {"HangLocks", "deadlock, waiting for locks in audit, transfer"},
  };
  std::map<std::string, std::set<std::string>> buckets_of_bug;
  std::set<std::string> all_buckets;
  for (const char* program : {"planted_bugs", "planted_bugs_optimised"}) {
    for (const Words& part : {Words{"-k", "not Hang*", "-j2"}, Words{"-k", "Hang*", "-j6", "--timeout", "2s"}}) {
      Words arguments = part;
      arguments.push_back(subject(program));
      const RunOutcome run = run_cordon(arguments);
      INFO(program << '\n' << run.out);
      for (const ReportedCase& one : run.suites.at(0).cases) {
        const std::string bug = one.name.substr(0, one.name.find('.'));
        if (bug == "Sound") {
          CHECK(one["bucket"].empty());
          continue;
        }
        buckets_of_bug[bug].insert(one["bucket"]);
        all_buckets.insert(one["bucket"]);
        // Only a bucket's first case goes on to the stack.
        CHECK(occurrences(run.out, "    bucket " + one["bucket"] + ": " + planted.at(bug) + '\n') == 1);
      }
    }
  }
  for (const auto& [bug, diagnosis] : planted) {
    INFO(bug);
    CHECK(buckets_of_bug[bug].size() == 1);
  }
  CHECK(all_buckets.size() == planted.size());
}

TEST_CASE("a run prints a bucket's stack once, and lists its buckets") {
  const Words arguments{subject("planted_bugs"), "-j1", "-k", "NullMember.* or SharedAbortA.Again"};
  const Workspace workspace;
  const Finished run = workspace.execute(cordon_command(arguments));
  CHECK(occurrences(run.out, "read_header(int)  ") == 1);
  CHECK(occurrences(run.out, "in read_header; see NullMember.Directly above\n") == 2);
  CHECK(contains(run.out, "4 faults in 2 buckets:\n"));
  CHECK(contains(workspace.read("report.json"), R"("diagnosis":"null dereference","place":"read_header")"));
}

}  // namespace
}  // namespace cordon::testing
