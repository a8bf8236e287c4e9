// Hooks for cmocka 1.0 to 2. Its run function gets only the selected tests, each of whose functions is wrapped.
// cmocka checks for leaks and unused mocks after a function has returned, so a step is judged when the next begins.
// Every failure passes through its function for error messages, whichever output format is chosen.
#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "preload/hooks.hpp"
#include "preload/preload.hpp"

namespace cordon::hooks {
namespace cmocka {
namespace {

// A test's own function returns nothing, and its result is ignored.
using Function = int(void** state);

struct Test {
  const char* name;
  Function* test;
  Function* setup;
  Function* teardown;
  void* initial_state;  // since 1.1
};

using RunGroup = int(const char* name, const void* tests, std::size_t count, Function* setup, Function* teardown);
using PrintError = void(const char* format, ...);

struct Step {
  Function* function;
  Stage stage;
  std::uint32_t index;  // no_case for a group's fixture
  bool has_begun = false;
  bool has_failed = false;
};

Detour<RunGroup> run_group;
Detour<PrintError> print_error;
std::size_t test_size = sizeof(Test);

// Of the running group.
Step* current_step = nullptr;
std::uint32_t current_case = no_case;
bool is_case_bad = false;
Place skipped_at;
int bad_cases = 0;
std::span<const std::uint32_t> group_cases;

// What cmocka has said during the current step.
std::array<char, 8192> message;
std::size_t message_size = 0;
Place failed_at;
Cause cause = Cause::assertion;

void report_failure() {
  const std::string_view text(message.data(), message_size);
  Step& step = *current_step;
  step.has_failed = true;
  if (step.index == no_case && step.stage == Stage::setup) {
    ++bad_cases;
    for (const std::uint32_t index : group_cases) {
      start_case(index);
      fail_case(index, cause, step.stage, text, failed_at);
      end_case(index);
    }
  } else {
    is_case_bad |= step.index != no_case;
    fail_case(step.index, cause, step.stage, text, failed_at);
  }
}

// A function that neither returns nor leaves a message has called `stop`, or `skip`.
void judge_step() {
  if (current_step != nullptr && !current_step->has_failed && message_size > 0) report_failure();
  current_step = nullptr;
  message_size = 0;
  failed_at = {};
  cause = Cause::assertion;
}

void conclude_case() {
  if (current_case != no_case)
    skipped_at.file != nullptr ? skip_case(current_case, "Skipped!", skipped_at) : end_case(current_case);
  bad_cases += is_case_bad ? 1 : 0;
  current_case = no_case;
  is_case_bad = false;
  skipped_at = {};
}

void add_message(std::string_view text) {
  const std::size_t size = std::min(text.size(), message.size() - message_size);
  std::copy_n(text.data(), size, message.data() + message_size);
  message_size += size;
}

int take_step(void** state, Step* step) {
  step->has_begun = true;
  if (is_listing()) return 0;
  judge_step();
  if (step->index != current_case) {
    conclude_case();
    current_case = step->index;
    if (current_case != no_case) start_case(current_case);
  }
  if (step->index == no_case && step->stage == Stage::setup) std::ranges::for_each(group_cases, await_shared_setup);
  enter_stage(step->stage);
  current_step = step;
  const int result = step->function != nullptr ? step->function(state) : 0;
  message_size = 0;  // a message alone fails nothing
  if (result != 0 && step->stage != Stage::test && step->index == no_case) {
    add_message(step->stage == Stage::setup ? "Group setup failed" : "Group teardown failed");
  }
  return result;
}

void on_error(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  va_list copy;
  va_copy(copy, arguments);
  std::array<char, sizeof message> text;
  vsnprintf(text.data(), text.size(), format, arguments);
  const std::string_view wording = format;
  if (current_step != nullptr && has_suffix(wording, "%s:%u: error: Failure!")) {
    failed_at = {va_arg(copy, const char*), va_arg(copy, unsigned)};
    // At once, since CMOCKA_TEST_ABORT, or a failure in another thread, ends the process.
    if (!current_step->has_failed) report_failure();
  } else if (current_step != nullptr && current_step->stage == Stage::test && wording == "%s:%u: Skipped!\n") {
    skipped_at = {va_arg(copy, const char*), va_arg(copy, unsigned)};
    message_size = 0;
  } else {
    if (has_prefix(wording, "Test failed with exception")) cause = Cause::crash;
    if (wording == "Test failed with exception: %s(%d)") {
      static_cast<void>(va_arg(copy, const char*));
      preload::report_handled_fault(va_arg(copy, int));
    }
    add_message(text.data());
  }
  va_end(copy);
  va_end(arguments);
  print_error.call_original("%s", text.data());
}

Function* wrapped(Arena& arena, Function* function, Stage stage, std::uint32_t index) {
  if (function == nullptr && stage != Stage::test) return nullptr;
  return arena.bind<Function>(take_step, arena.copy(Step{function, stage, index}));
}

Test test_at(const void* tests, std::size_t place) {
  Test test{};
  std::copy_n(static_cast<const char*>(tests) + place * test_size, test_size, reinterpret_cast<char*>(&test));
  return test;
}

void put_test(std::span<char> tests, std::size_t place, const Test& test) {
  std::copy_n(reinterpret_cast<const char*>(&test), test_size, &tests[place * test_size]);
}

bool is_real(const Test& test) {
  return test.name != nullptr && (test.test != nullptr || test.setup != nullptr || test.teardown != nullptr);
}

// cmocka runs tests that do nothing, to show which of them its own filters leave out.
int list_group(const char* name, const void* tests, std::size_t count) {
  Arena arena;
  const std::span<char> probes = arena.make<char>(count * test_size);
  const std::span<Step> steps = arena.make<Step>(count);
  for (std::size_t place = 0; place < count; ++place) {
    put_test(probes, place, {test_at(tests, place).name, arena.bind<Function>(take_step, &steps[place])});
  }
  setenv("CMOCKA_MESSAGE_OUTPUT", "stdout", 1);  // and no XML file
  run_group.call_original(name, probes.data(), count, nullptr, nullptr);
  for (std::size_t place = 0; place < count; ++place) {
    const Test test = test_at(tests, place);
    if (is_real(test)) offer_case(test.name, {}, steps[place].has_begun ? Listed::runnable : Listed::filtered);
  }
  return 0;
}

int on_group(const char* name, const void* tests, std::size_t count, Function* setup, Function* teardown) {
  if (is_listing()) return list_group(name, tests, count);
  Arena arena;
  const std::span<char> chosen = arena.make<char>(count * test_size);
  const std::span<std::uint32_t> indexes = arena.make<std::uint32_t>(count);
  std::size_t size = 0;
  for (std::size_t place = 0; place < count; ++place) {
    const Test test = test_at(tests, place);
    const std::uint32_t index = is_real(test) ? offer_case(test.name) : no_case;
    if (index == no_case) continue;
    put_test(chosen, size,
             {test.name, wrapped(arena, test.test, Stage::test, index), wrapped(arena, test.setup, Stage::setup, index),
              wrapped(arena, test.teardown, Stage::teardown, index), test.initial_state});
    indexes[size++] = index;
  }
  if (size == 0) return 0;

  group_cases = indexes.first(size);
  bad_cases = 0;
  begin_run();
  const int failures = run_group.call_original(name, chosen.data(), size, wrapped(arena, setup, Stage::setup, no_case),
                                               wrapped(arena, teardown, Stage::teardown, no_case));
  judge_step();
  conclude_case();
  if (failures > bad_cases || failures < 0) {
    fail_case(no_case, Cause::protocol, Stage::unknown,
              "cmocka counted a failure in this group that cordon did not see");
  }
  end_run();
  return failures;
}

}  // namespace
}  // namespace cmocka

bool hook_cmocka() {
  using namespace cmocka;
  // Only 1.0 has the first function and lacks the second.
  if (!find_symbol("_run_tests").empty() && find_symbol("_function_called").empty()) test_size -= sizeof(void*);
  return (print_error.place("cmocka_print_error", on_error) || print_error.place("cm_print_error", on_error)) &&
         run_group.place("_cmocka_run_group_tests", on_group);
}

}  // namespace cordon::hooks
