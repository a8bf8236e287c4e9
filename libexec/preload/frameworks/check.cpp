// Hooks for Check 0.10 to 0.15. Its runner is given copies of the suites that hold only the selected tests, with two
// more fixtures and one more logger. Check still forks, times and judges each test itself.
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <utility>

#include "preload/frameworks/check_types.hpp"
#include "preload/hooks.hpp"
#include "preload/preload.hpp"

namespace cordon::hooks {
namespace check {
namespace {

// The selected tests of one TCase. Each iteration of a loop test is a case.
struct Group {
  struct Case {
    std::uint32_t index;
    Expectation expectation;
  };
  std::span<Case> cases;
  std::size_t begun = 0;
  bool is_reached = false;  // Check's own filters allow it
};

// Before 0.11 there is no srunner_run_tagged. The fourth argument is then the last.
using RunSuites = void(Runner*, const char* suite, const char* test_case, const void*, const void*, int verbosity);
Detour<RunSuites> run_suites;
bool has_tags = false;

// Of the runner that is running.
Arena* arena = nullptr;
Runner* runner = nullptr;
List<Log>* own_logs = nullptr;  // Check's, while it has a copy
Group* group = nullptr;
long runner_process = 0;
void (*own_alarm_handler)(int) = nullptr;
volatile sig_atomic_t has_timed_out = 0;

template <typename Element>
List<Element>* new_list(std::size_t capacity) {
  return arena->copy(List<Element>{0, static_cast<unsigned>(capacity), -1, -1, arena->make<Element*>(capacity).data()});
}

List<Fixture>* with_first(void (*function)(), std::span<Fixture*> others) {
  List<Fixture>* const list = new_list<Fixture>(others.size() + 1);
  list->add(arena->copy(Fixture{0, function}));
  for (Fixture* const other : others) list->add(other);
  return list;
}

// Where the signal is now, an address used to be.
const OldTest* as_old(const Test& test) {
  return static_cast<unsigned>(test.expectation.signal) > NSIG ? reinterpret_cast<const OldTest*>(&test) : nullptr;
}

void report(std::uint32_t index, const Result& result) {
  const std::string_view text = result.message != nullptr ? result.message : "";
  Cause cause = Cause::assertion;
  if (result.kind == Result::Kind::error) {
    cause = has_prefix(text, "Early exit") ? Cause::early_exit : has_timed_out != 0 ? Cause::timeout : Cause::crash;
  }
  if (result.kind != Result::Kind::pass) {
    fail_case(index, cause, static_cast<Stage>(std::clamp(result.context, 0, 3)), text,
              {result.file, static_cast<std::uint32_t>(result.line)});
  }
  end_case(index);
}

// If no test began, an unchecked set-up has failed. Check logs nothing then, but keeps a result.
void leave_group() {
  const Group* const left = std::exchange(group, nullptr);
  if (left == nullptr || left->begun > 0 || runner->results->size == 0) return;
  for (const Group::Case& one : left->cases) {
    start_case(one.index);
    report(one.index, *runner->results->all().back());
  }
}

void on_log(Runner* /*runner*/, FILE* /*file*/, int /*verbosity*/, void* subject, LogEvent event) {
  if (event == LogEvent::test_began) {
    has_timed_out = 0;
    start_case(group->cases[group->begun++].index);
  } else if (event == LogEvent::test_ended) {
    preload::end_case_process();
    report(group->cases[group->begun - 1].index, *static_cast<const Result*>(subject));
    if (group->begun == group->cases.size()) enter_stage(Stage::teardown);
  } else if (event == LogEvent::suite_ended) {
    leave_group();
  } else if (event == LogEvent::closed) {
    runner->logs = std::exchange(own_logs, nullptr);
  }
}

// Check is about to kill the test's process.
void on_alarm(int signal) {
  if (syscall(SYS_getpid) == runner_process) {
    has_timed_out = 1;
    preload::report_case_process_hung();
  }
  own_alarm_handler(signal);
}

// Check has made its list of loggers and installed its handlers by now.
void join_runner() {
  own_logs = runner->logs;
  runner->logs = new_list<Log>(own_logs->size + 1);
  for (Log* const log : own_logs->all()) runner->logs->add(log);
  runner->logs->add(arena->copy(Log{stdout, on_log}));
  struct sigaction action {};
  sigaction(SIGALRM, nullptr, &action);
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return;
  own_alarm_handler = std::exchange(action.sa_handler, on_alarm);
  sigaction(SIGALRM, &action, nullptr);
}

// The first unchecked set-up of each TCase.
void enter_group(void* /*unused*/, Group* entered) {
  entered->is_reached = true;
  if (is_listing()) return;
  if (own_logs == nullptr) join_runner();
  leave_group();
  group = entered;
  enter_stage(Stage::setup);
}

// The first checked set-up, which runs in the test's own process unless forking is off.
void enter_test() {
  if (syscall(SYS_getpid) == runner_process) return;
  const Expectation& expectation = group->cases[group->begun - 1].expectation;
  preload::begin_case_process(expectation.signal, static_cast<unsigned char>(expectation.exit_status));
}

// Calls `take` with each test of the TCase, an iteration of it, and what offer_case has said of that.
template <typename Take>
void offer_tests(const Suite& suite, const TestCase& test_case, Listed listed, Take take) {
  for (const Test* const test : test_case.tests->all()) {
    const OldTest* const old = as_old(*test);
    const Description about = old != nullptr ? Description{old->name} : *test->description;
    const bool is_loop = test->loop_start != 0 || test->loop_end != 1;
    for (int iteration = test->loop_start; iteration < test->loop_end; ++iteration) {
      std::array<char, 1024> name;
      snprintf(name.data(), name.size(), is_loop ? "%s/%s/%s/%d" : "%s/%s/%s", suite.name, test_case.name, about.name,
               iteration);
      take(*test, iteration, offer_case(name.data(), {about.file, static_cast<std::uint32_t>(about.line)}, listed));
    }
  }
}

// While listing, the copy has neither tests nor the program's fixtures. Otherwise it is null if no test is selected.
TestCase* copy_of(const Suite& suite, const TestCase& test_case, Group& its_group) {
  std::size_t most = 0;
  for (const Test* const test : test_case.tests->all())
    most += static_cast<std::size_t>(std::max(test->loop_end - test->loop_start, 0));
  List<Test>* const tests = new_list<Test>(most);
  const std::span<Group::Case> cases = arena->make<Group::Case>(most);
  const auto enter = arena->bind<void()>(enter_group, &its_group);
  List<Fixture>* const none = new_list<Fixture>(0);
  TestCase* const copy = arena->copy(TestCase{test_case.name, test_case.timeout, tests, with_first(enter, {}), none,
                                              none, none, has_tags ? test_case.tags : nullptr});
  if (is_listing()) return copy;

  offer_tests(suite, test_case, Listed::runnable, [&](const Test& test, int iteration, std::uint32_t index) {
    if (index == no_case) return;
    const OldTest* const old = as_old(test);
    cases[tests->size] = {index, old != nullptr ? old->expectation : test.expectation};
    tests->add(old != nullptr ? reinterpret_cast<Test*>(arena->copy(
                                    OldTest{old->function, iteration, iteration + 1, old->name, old->expectation}))
                              : arena->copy(Test{test.description, iteration, iteration + 1, test.expectation}));
  });
  its_group.cases = cases.first(tests->size);
  copy->unchecked_setups = with_first(enter, test_case.unchecked_setups->all());
  copy->unchecked_teardowns = test_case.unchecked_teardowns;
  copy->checked_setups = with_first(enter_test, test_case.checked_setups->all());
  copy->checked_teardowns = test_case.checked_teardowns;
  return tests->size > 0 ? copy : nullptr;
}

void on_run(Runner* running, const char* only_suite, const char* only_case, const void* fourth, const void* fifth,
            int sixth) {
  if (running == nullptr) return;
  Arena memory;
  arena = &memory;
  runner = running;
  runner_process = syscall(SYS_getpid);
  const Runner original = *runner;
  const std::span<Suite*> suites = original.suites->all();
  std::size_t count = 0;
  for (const Suite* const suite : suites) count += suite->test_cases->size;
  const std::span<Group> groups = arena->make<Group>(count);

  auto next = groups.begin();
  runner->suites = new_list<Suite>(suites.size());
  for (const Suite* const suite : suites) {
    List<TestCase>* const copies = new_list<TestCase>(suite->test_cases->size);
    for (const TestCase* const test_case : suite->test_cases->all()) {
      if (TestCase* const copy = copy_of(*suite, *test_case, *next++)) copies->add(copy);
    }
    if (copies->size > 0) runner->suites->add(arena->copy(Suite{suite->name, copies}));
  }
  if (is_listing()) runner->log_paths.fill("/dev/null");
  begin_run();
  run_suites.call_original(runner, only_suite, only_case, fourth, fifth, sixth);
  end_run();
  runner->suites = original.suites;
  runner->log_paths = original.log_paths;

  next = groups.begin();
  for (const Suite* const suite : is_listing() ? suites : std::span<Suite*>()) {
    for (const TestCase* const test_case : suite->test_cases->all()) {
      offer_tests(*suite, *test_case, next++->is_reached ? Listed::runnable : Listed::filtered, [](const auto&...) {});
    }
  }
}

}  // namespace
}  // namespace check

bool hook_check() {
  using namespace check;
  has_tags = run_suites.place("srunner_run_tagged", on_run);
  return has_tags || (find_symbol("tcase_set_tags").empty() && run_suites.place("srunner_run", on_run));
}

}  // namespace cordon::hooks
