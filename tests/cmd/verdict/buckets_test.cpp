#include <csignal>
#include <map>
#include <set>

#include "protocol/frames.hpp"
#include "support/catch.hpp"
#include "support/cordon.hpp"
#include "verdict/signature.hpp"

namespace cordon::testing {
namespace {

Frame own(std::string function) { return {std::move(function), "/src/own.cpp", 7, "/build/tests"}; }
Frame in_libc(std::string function) { return {std::move(function), "", 0, "/usr/lib/libc.so.6", 0x100}; }

Attempt fault(Cause cause, Fault facts, const std::vector<std::vector<Frame>>& threads, const std::string& err = {}) {
  Attempt attempt{{Status::unresolved, cause, Stage::test, "", std::move(facts)}};
  for (const std::vector<Frame>& frames : threads) attempt.stacks.edit().push_back({"thread", frames});
  attempt.err = err;
  return attempt;
}

Fault access_at(std::uint64_t address) { return {Fault::Kind::signal, SIGSEGV, 0, false, true, address}; }
Attempt null_in(const std::vector<Frame>& frames) { return fault(Cause::crash, access_at(8), {frames}); }
Attempt abort_in(const std::vector<Frame>& frames) { return fault(Cause::crash, Fault::of_signal(SIGABRT), {frames}); }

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
  const auto sanitizer = [&](const char* message) {
    return summary_of(fault(Cause::sanitizer, Fault::of_sanitizer(message), {work}));
  };
  CHECK(sanitizer("AddressSanitizer: heap-use-after-free on address 0x602 at pc 0x55") == "heap-use-after-free | work");
  CHECK(sanitizer("AddressSanitizer: SEGV on unknown address 0x000000000010 (pc 0x55)") == "null dereference | work");
  CHECK(sanitizer("AddressSanitizer: requested allocation size 0xfff exceeds maximum") == "out of memory | work");
  CHECK(sanitizer("LeakSanitizer: detected memory leaks") == "memory leak | work");
  CHECK(sanitizer("UndefinedBehaviorSanitizer: signed integer overflow: 2147483647 + 1 cannot be represented") ==
        "signed integer overflow | work");
  CHECK(sanitizer("UndefinedBehaviorSanitizer: index 5 out of bounds for type 'int [4]'") ==
        "index out of bounds | work");
  CHECK(summary_of(fault(Cause::crash, Fault::of_signal(SIGFPE), {work})) ==
        "division by zero or arithmetic fault | work");
  CHECK(summary_of(fault(Cause::listing, Fault::of_signal(SIGBUS), {work})) == "bus error | work");
  CHECK(summary_of(fault(Cause::order_dependent, access_at(0), {work})) == "null dereference | work");
  CHECK(summary_of(fault(Cause::exception, {}, {{in_libc("__cxa_throw"), own("parse()")}})) ==
        "unexpected exception | parse");
  CHECK(summary_of(fault(Cause::assertion, Fault::of_signal(SIGSEGV), {})) == "none");
  CHECK(summary_of(fault(Cause::cancelled, {}, {work})) == "none");
}

TEST_CASE("an assert's text counts only if the stack does not speak against it") {
  const std::string words = "tests: a.c:3: void work(): Assertion `n > 0' failed.\n";
  CHECK(summary_of(fault(Cause::crash, Fault::of_signal(SIGABRT), {{in_libc("abort"), own("work()")}}, words)) ==
        "abort | work");
  CHECK(id_of(fault(Cause::crash, Fault::of_signal(SIGABRT), {}, words), "A") ==
        id_of(fault(Cause::crash, Fault::of_signal(SIGABRT), {}, words), "B"));
}

TEST_CASE("faults without a stack are not merged") {
  const Attempt bare = fault(Cause::crash, Fault::of_signal(SIGSEGV), {});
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
  CHECK(id_of(fault(Cause::sanitizer, Fault::of_sanitizer("ThreadSanitizer: data race (pid=1)"), {reading, writing})) ==
        id_of(fault(Cause::sanitizer, Fault::of_sanitizer("ThreadSanitizer: data race (pid=2)"), {writing, reading})));
}

TEST_CASE("a wait for a lock whose holder is busy is no deadlock") {
  CHECK(summary_of(fault(Cause::timeout, {Fault::Kind::hang},
                         {{in_libc(""), in_libc("pthread_mutex_lock"), own("enter()")}, {own("grind()")}})) ==
        "hang | grind");
}

TEST_CASE("each planted bug is one bucket, the same with optimisation and shifted lines") {
  // The ids are those of release 0.1.
  const std::map<std::string, std::string> planted{
      {"NullMember", "68d2ab8e: null dereference in read_header"},
      {"NullInFree", "2616243e: null dereference in free_list"},
      {"NullInLibc", "4378a63c: null dereference in measure_name"},
      {"WildPointer", "f9bf8485: invalid memory access in follow_stale_link"},
      {"SharedAccessorA", "ad56d4ec: null dereference in sum_row"},
      {"SharedAccessorB", "6f298c5e: null dereference in print_row"},
      {"NullCall", "033b0782: call through a null pointer in notify_listener"},
      {"SharedAssertA", "497b2486: failed assert: condition in withdraw"},
      {"SharedAssertB", "825fac8f: failed assert: condition in rebalance"},
      {"SharedAssertC", "bd2b3ea3: failed assert: condition in close_file"},
      {"SharedAbortA", "99f1aee4: abort in load_config"},
      {"SharedAbortB", "cbf51883: abort in open_socket"},
      {"FirstAssert", "f4f93a83: failed assert: width > 0 in resize"},
      {"SecondAssert", "8b8e1b01: failed assert: height > 0 in resize"},
      {"Recursion", "404df589: stack overflow in descend"},
      {"MutualRecursion", "a5bc6515: stack overflow in parse_sum, parse_term"},
      {"DoubleFree", "5d743c04: double free or heap corruption in release_buffer"},
      {"Uncaught", "74ae979e: uncaught exception: std::out_of_range in look_up"},
      {"Caught", "ff2f34ff: unexpected exception: std::out_of_range in look_up"},
      {"OutOfMemory", "6ad9613d: out of memory in reserve_all"},
      {"Exit", "94797d68: exit before the end in give_up"},
      {"HangBlocked", "5cdbafd1: hang in await_reply"},
      {"HangBusy", "67db74d6: hang in converge"},
      {"HangLocks", "c6495a15: deadlock, waiting for locks in audit, transfer"},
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
        CHECK(occurrences(run.out, "    bucket " + planted.at(bug) + '\n') == 1);
        CHECK(one["bucket"] == planted.at(bug).substr(0, 8));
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
