// Hooks for Unity 2.4 to 2.7. RUN_TEST and the fixture extension call a function for each test. A generated runner has
// its own code for that, but like every runner it guards a test with setjmp, and then concludes it.
#include <algorithm>
#include <array>
#include <csetjmp>
#include <utility>

#include "preload/hooks.hpp"

namespace cordon::hooks {
namespace unity {
namespace {

using Function = void();
using RunTest = void(Function* test, const char* name, int line);
using RunFixtureTest = void(Function* setup, Function* test, Function* teardown, const char* printed_name,
                            const char* group, const char* name, const char* file, unsigned line);
using IgnoreFixtureTest = void(const char* printed_name, const char* group, const char* name);
using SetJump = int(void* buffer);

Detour<RunTest> run_test;
Detour<RunFixtureTest> run_fixture_test;
Detour<IgnoreFixtureTest> ignore_fixture_test;
Detour<Function> conclude_test;
SetJump* real_setjmp = nullptr;

// The variable `Unity` starts so. What follows depends on how Unity was configured, and ends with these numbers.
struct Names {
  const char* file;
  const char* test;
};
enum class Number : std::uint8_t { line, tests, failures, ignores, is_failed, is_ignored, end };

std::span<std::byte> state;
std::size_t numbers_end = 0;
std::size_t number_size = 0;

const Names& names() { return *reinterpret_cast<const Names*>(state.data()); }

std::uint32_t read(Number number) {
  const auto from_end = static_cast<std::size_t>(Number::end) - static_cast<std::size_t>(number);
  return *reinterpret_cast<const std::uint32_t*>(&state[numbers_end - from_end * number_size]);
}

// UnityBegin clears the test's name, its details and the six numbers, which shows where they are.
bool learn_layout() {
  constexpr std::size_t usual_end = 80;
  auto* const begin = address_of<void(const char*)>("UnityBegin");
  if (begin == nullptr) {
    numbers_end = usual_end;
    number_size = sizeof(std::uint64_t);
    return state.size() == usual_end + sizeof(jmp_buf);
  }
  // Not all of it, since its size may include a sanitizer's red zone.
  std::array<std::byte, 192> saved;
  const std::span<std::byte> head = state.first(std::min(state.size(), saved.size()));
  std::ranges::copy(head, saved.begin());
  std::ranges::fill(head, std::byte{0xff});
  begin("");
  for (numbers_end = head.size(); numbers_end > 0 && head[numbers_end - 1] != std::byte{0};) --numbers_end;
  std::size_t cleared = 0;
  while (cleared + sizeof names().file < numbers_end && head[numbers_end - cleared - 1] == std::byte{0}) ++cleared;
  std::copy_n(saved.begin(), head.size(), head.begin());
  // The name is followed by two details, by none, or by the size of a stack of them.
  number_size = cleared >= 56 ? 8 : 4;
  return cleared == 72 || cleared == 56 || cleared == 48 || cleared == 32 || cleared == 28;
}

// Between the start of a case and its conclusion.
bool is_in_case = false;
std::uint32_t current_case = no_case;
std::uint32_t failures_before = 0;
std::uint32_t ignores_before = 0;
std::pair<const char*, std::uint32_t> concluded;  // the name and the number of the last test

void begin_case(std::uint32_t index) {
  is_in_case = true;
  current_case = index;
  failures_before = read(Number::failures);
  ignores_before = read(Number::ignores);
  if (index == no_case) return;
  begin_run();
  start_case(index);
}

void conclude_case(bool has_run = true) {
  is_in_case = false;
  concluded = {names().test, read(Number::tests)};
  if (current_case == no_case) return;
  if (read(Number::failures) > failures_before) fail_case(current_case, Cause::assertion, Stage::unknown, "");
  read(Number::ignores) > ignores_before || !has_run ? skip_case(current_case) : end_case(current_case);
  end_run();
}

void on_test(Function* test, const char* name, int line) {
  begin_case(offer_case(name, {names().file, static_cast<std::uint32_t>(line)}));
  if (current_case != no_case) run_test.call_original(test, name, line);
  conclude_case();
}

// The fixture extension has its own filters, and counts a test that passes them. `probe` runs none of the test's code.
template <typename Probe, typename Run>
void on_filtered_test(const char* name, Place place, Probe probe, Run run) {
  const std::uint32_t tests_before = read(Number::tests);
  is_in_case = true;
  if (is_listing()) probe();
  const bool is_filtered = is_listing() && read(Number::tests) == tests_before;
  begin_case(offer_case(name, place, is_filtered ? Listed::filtered : Listed::runnable));
  if (current_case != no_case) run();
  conclude_case(read(Number::tests) != tests_before);
}

void on_fixture_test(Function* setup, Function* test, Function* teardown, const char* printed_name, const char* group,
                     const char* name, const char* file, unsigned line) {
  const auto run = [&](auto... functions) {
    run_fixture_test.call_original(functions..., printed_name, group, name, file, line);
  };
  Function* const nothing = [] {};
  on_filtered_test(
      printed_name, {file, line}, [&] { run(nothing, nothing, nothing); }, [&] { run(setup, test, teardown); });
}

void on_ignored_fixture_test(const char* printed_name, const char* group, const char* name) {
  const auto run = [&] { ignore_fixture_test.call_original(printed_name, group, name); };
  std::string_view same_as_others = printed_name;
  if (has_prefix(same_as_others, "IGNORE_")) same_as_others.remove_prefix(sizeof "IGNORE_" - 1);
  on_filtered_test(same_as_others.data(), {}, run, run);
}

bool is_in_runner = false;  // a runner's own code began the case

// A test that is not selected seems to have been aborted before its set-up, and again before its teardown.
SetJump* choose_setjmp(void** arguments, std::size_t /*entry*/) {
  void* const buffer = arguments[0];
  if (buffer < state.data() || buffer >= state.data() + state.size()) return real_setjmp;
  if (!is_in_case && names().test != nullptr && std::pair(names().test, read(Number::tests)) != concluded) {
    is_in_runner = true;
    begin_case(offer_case(names().test, {names().file, read(Number::line)}));
  }
  return is_in_runner && current_case == no_case ? [](void* /*buffer*/) { return 1; } : real_setjmp;
}

void on_conclusion() {
  if (!is_in_runner || current_case != no_case) conclude_test.call_original();
  if (std::exchange(is_in_runner, false)) conclude_case();
}

}  // namespace
}  // namespace unity

bool hook_unity() {
  using namespace unity;
  state = find_symbol("Unity");
  if (!learn_layout()) return false;
  run_test.place("UnityDefaultTestRun", on_test);
  run_fixture_test.place("UnityTestRunner", on_fixture_test);
  ignore_fixture_test.place("UnityIgnoreTest", on_ignored_fixture_test);
  if (conclude_test.place("UnityConcludeTest", on_conclusion)) {
    void* const chosen_setjmp = chosen_call(0, reinterpret_cast<Chooser*>(choose_setjmp));
    real_setjmp = reinterpret_cast<SetJump*>(replace_import("_setjmp", chosen_setjmp));
  }
  return true;
}

}  // namespace cordon::hooks
