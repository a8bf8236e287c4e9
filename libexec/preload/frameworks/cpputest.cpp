// The hooks for CppUTest. They select cases where its own filters do, and follow them through the run's TestResult.
// The layouts and the slots are the same in 3.8, in 4.0 and since.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "preload/address_map.hpp"
#include "preload/hooks.hpp"
#include "preload/preload.hpp"
#include "preload/virtual_calls.hpp"

namespace cordon::hooks {
namespace cpputest {
namespace {

constexpr std::size_t shell_will_run = 6;
constexpr std::size_t result_test_started = 6;
constexpr std::size_t result_test_ended = 7;
constexpr std::size_t result_count_ignored = 12;
constexpr std::size_t result_add_failure = 13;
constexpr std::size_t failure_file = 2;
constexpr std::size_t failure_line = 5;
constexpr std::size_t failure_message = 6;

// The start of a UtestShell, which stands for one case.
struct Shell {
  const void* table;
  const char* group;
  const char* name;
  const char* file;
  std::uint32_t line;  // 64 bits wide since 4.0
  const Shell* next;
  bool forks;  // as -p asks
};

// The start of a TestRegistry.
struct Registry {
  const void* table;
  const Shell* first;
  const void* name_filters;
  const void* group_filters;
};

struct SimpleString;
void (*destroy_string)(SimpleString*);

struct SimpleString {
  const char* text;
  std::size_t size;  // since 4.0
  ~SimpleString() { destroy_string(this); }
};

// A text with its zero byte, cut to fit.
class Text {
 public:
  Text& append(std::string_view part) {
    for (const char byte : part) {
      if (size_ + 1 < bytes_.size()) bytes_[size_++] = byte;
    }
    bytes_[size_] = '\0';
    return *this;
  }
  [[nodiscard]] std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, 8192> bytes_;
  std::size_t size_ = 0;
};

// A case is offered once, however often -r repeats it, unless a later run has filters that let it through.
struct Offer {
  bool was_made;
  bool was_runnable;
  bool runs_now;
  std::uint32_t index;
};

// What the process that -p forks leaves for its parent, which alone can report.
struct Child {
  Stage stage;
  bool has_finished;
  std::uint32_t line;  // of its first failure, like the rest
  Stage failed_stage;
  Text file;
  Text message;
};

struct Running {
  const Shell* shell;
  std::uint32_t index;
  std::uint32_t guarded_calls;
  const void* fixture;
  Stage stage;
  bool is_set_up;
  bool has_crashed;
  Child* child;  // null without -p
};

using CaseEvent = void(void* result, const Shell* shell);
using AddFailure = void(void* result, const void* failure);
using GuardedCall = int(void (*function)(void*), void* data);

Detour<void(Registry*, void*)> run_all_tests;
Detour<bool(const Shell*, const void*, const void*)> should_run;
bool (*passes_filters)(const Shell*, const void*, const void*);
CaseEvent* original_test_started;
CaseEvent* original_test_ended;
AddFailure* original_add_failure;
GuardedCall* original_guarded_call;

AddressMap<Offer> offers;
const void* run_result;  // a case may run tests of its own, into another one
Running running;

// Returns whether the case is to run.
bool offer(const Shell* shell, bool passes) {
  Offer& known = offers[shell];
  if (!known.was_made || (passes && !known.was_runnable)) {
    Text name;
    known = {.was_made = true,
             .was_runnable = passes,
             .index = offer_case(name.append(shell->group).append(".").append(shell->name).view(),
                                 {shell->file, shell->line}, passes ? Listed::runnable : Listed::filtered)};
  }
  return known.runs_now = passes && known.index != no_case;
}

bool on_should_run(const Shell* shell, const void* groups, const void* names) {
  if (run_result == nullptr || running.shell != nullptr) return should_run.call_original(shell, groups, names);
  const Offer* const known = offers.find(shell);
  return known != nullptr ? known->runs_now : offer(shell, should_run.call_original(shell, groups, names));
}

void report(std::string_view message, Stage stage, Place place) {
  const bool is_exception = has_prefix(message, "Unexpected exception");
  // Mocks are checked in the teardown, so a failed check there speaks of the case itself.
  if (!is_exception && stage != Stage::setup) stage = Stage::unknown;
  fail_case(running.shell != nullptr ? running.index : no_case, is_exception ? Cause::exception : Cause::assertion,
            stage, message, place);
}

// Not before `main`, since a fork server must hold no shared memory.
Child* share_with_child() {
  const long memory =
      syscall(SYS_mmap, nullptr, sizeof(Child), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1L, 0L);
  if (memory == -1) abort();
  return reinterpret_cast<Child*>(memory);
}

void leave_for_parent(Child* child, std::string_view message, Place place) {
  child->has_finished |= running.stage == Stage::teardown;
  if (!child->message.view().empty()) return;
  child->line = place.line;
  child->failed_stage = running.stage;
  child->file.append(place.file);
  child->message.append(message);
}

void on_add_failure(void* result, const void* failure) {
  if (result == run_result) {
    const auto file = call_virtual<SimpleString>(failure_file, failure);
    const auto text = call_virtual<SimpleString>(failure_message, failure);
    const Place place{file.text, call_virtual<std::uint32_t>(failure_line, failure)};
    const std::string_view message = text.text;
    Child* const child = running.child;
    if (child != nullptr && !preload::owns_journal()) {
      leave_for_parent(child, message, place);
    } else if (child != nullptr && has_prefix(message, "Failed in separate process - killed")) {
      running.has_crashed = true;
      fail_case(running.index, Cause::crash, child->stage, message);
    } else if (child == nullptr || child->message.view().empty()) {
      report(message, running.stage, place);
    }
  }
  original_add_failure(result, failure);
}

void enter(Stage stage) {
  running.stage = stage;
  if (running.child == nullptr) return enter_stage(stage);
  running.child->stage = stage;
  // No status shows that the case has reached its end, so every exit needs a stack.
  if (stage == Stage::setup) preload::begin_case_process(0, -1);
}

// The first call is for the whole case. Those for its stages follow, and each of them gets the fixture.
int on_guarded_call(void (*function)(void*), void* data) {
  if (running.shell != nullptr && ++running.guarded_calls == 2) running.fixture = data;
  if (running.fixture == nullptr || data != running.fixture) return original_guarded_call(function, data);
  const bool is_body = running.stage == Stage::setup && running.is_set_up;
  const Stage stage = running.guarded_calls == 2 ? Stage::setup : is_body ? Stage::test : Stage::teardown;
  enter(stage);
  const int has_returned = original_guarded_call(function, data);
  running.is_set_up = has_returned != 0;
  if (stage == Stage::teardown) {
    running.fixture = nullptr;
    if (running.child != nullptr) running.child->has_finished = true;
  }
  return has_returned;
}

void on_test_started(void* result, const Shell* shell) {
  if (result == run_result) {
    running = {shell, offers[shell].index};
    if (shell->forks) running.child = share_with_child();
    start_case(running.index);
  }
  original_test_started(result, shell);
}

// CppUTest takes an exit with status 0 for a pass.
void report_for(const Child* child) {
  preload::end_case_process();
  if (!child->message.view().empty())
    report(child->message.view(), child->failed_stage, {child->file.view().data(), child->line});
  if (!child->has_finished && !running.has_crashed)
    fail_case(running.index, Cause::early_exit, child->stage, "its process exited before the case had ended");
}

void on_test_ended(void* result, const Shell* shell) {
  original_test_ended(result, shell);
  if (result != run_result) return;
  if (call_virtual<bool>(shell_will_run, shell)) {
    if (running.child != nullptr) report_for(running.child);
    end_case(running.index);
  } else {
    skip_case(running.index, "it is an IGNORE_TEST");
  }
  if (running.child != nullptr) syscall(SYS_munmap, running.child, sizeof(Child));
  running = {};
}

// Returns whether the program's own filters let cases through, but none of those is to run.
bool offer_all(const Registry& registry) {
  bool any_passes = false;
  bool any_runs = false;
  should_run.lift();
  for (const Shell* shell = registry.first; shell != nullptr; shell = shell->next) {
    const bool passes = passes_filters(shell, registry.group_filters, registry.name_filters);
    any_passes |= passes;
    any_runs |= offer(shell, passes);
  }
  should_run.restore();
  return any_passes && !any_runs;
}

void on_run_all_tests(Registry* registry, void* result) {
  begin_run();
  // Since 4.0, a run fails unless some case ran or was ignored.
  if (offer_all(*registry) || is_listing()) call_virtual(result_count_ignored, result);
  run_result = result;
  original_test_started = replace_virtual(result_test_started, result, on_test_started);
  original_test_ended = replace_virtual(result_test_ended, result, on_test_ended);
  original_add_failure = replace_virtual(result_add_failure, result, on_add_failure);
  run_all_tests.call_original(registry, result);
  replace_virtual(result_test_started, result, original_test_started);
  replace_virtual(result_test_ended, result, original_test_ended);
  replace_virtual(result_add_failure, result, original_add_failure);
  run_result = nullptr;
  end_run();
}

}  // namespace
}  // namespace cpputest

bool hook_cpputest() {
  using namespace cpputest;
  constexpr const char* should_run_symbol = "_ZNK10UtestShell9shouldRunEPK10TestFilterS2_";
  passes_filters = address_of<bool(const Shell*, const void*, const void*)>(should_run_symbol);
  destroy_string = address_of<void(SimpleString*)>("_ZN12SimpleStringD1Ev");
  auto** const guarded_call = address_of<GuardedCall*>("PlatformSpecificSetJmp");
  if (destroy_string == nullptr || guarded_call == nullptr || !offers.reserve()) return false;
  original_guarded_call = std::exchange(*guarded_call, on_guarded_call);
  return should_run.place(should_run_symbol, on_should_run) &&
         run_all_tests.place("_ZN12TestRegistry11runAllTestsER10TestResult", on_run_all_tests);
}

}  // namespace cordon::hooks
