// Forks a GoogleTest program once it has registered its cases. The executor's edits narrow the child's lists of suites
// and cases to one, so that GoogleTest runs, reports and frees that one just as it would under a filter, in a time that
// does not depend on the others. They are whole again whenever the case itself runs.
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <string_view>

#include "preload/case_edits.hpp"
#include "preload/gtest_flags.hpp"
#include "preload/preload.hpp"

namespace cordon::preload {
namespace {

// A std::vector of pointers.
struct Pointers {
  void** begin;
  void** end;
};

using SuiteHook = void();

SuiteHook* suite_setup = nullptr;
bool has_registered = false;
bool has_reached_fork_point = false;
// Abseil's flags read their variables on first use, which comes after cordon's own have been taken away.
constexpr const char* stream_variable = "GTEST_STREAM_RESULT_TO";
bool has_asked_for_stream = false;
char* unread_stream_target = nullptr;
std::array<void*, 64> spared_environments;  // kept where a leak checker finds them

// No libc: a sanitizer's own start-up may be what asks for a variable.
const char* after_prefix(const char* text, const char* prefix) {
  for (; *prefix != '\0'; ++text, ++prefix) {
    if (*text != *prefix) return nullptr;
  }
  return text;
}

bool is_named(const char* name, const char* wanted) {
  const char* const rest = after_prefix(name, wanted);
  return rest != nullptr && *rest == '\0';
}

char* variable(const char* name) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr && *name != '\0'; ++entry) {
    const char* const after_name = after_prefix(*entry, name);
    if (after_name != nullptr && *after_name == '=') return const_cast<char*>(after_name + 1);
  }
  return nullptr;
}

// What the shared set-up made outside the process must outlast this case.
void spare_teardown() {
  const journal::Gtest& gtest = shared->gtest;
  reinterpret_cast<SuiteHook**>(gtest.suite_hooks)[1] = [] {};
  auto* const environments = reinterpret_cast<Pointers*>(gtest.environments);
  for (void*& spared : spared_environments) {
    if (environments->end != environments->begin) spared = *--environments->end;
  }
}

void set_up_suite_then_fork() {
  // GoogleTest has marked all of the suite's cases to run. If the set-up throws, only the first must go on.
  take_edits();
  if (suite_setup != nullptr) suite_setup();
  if (serve_forks() && shared->gtest.spares_teardown) spare_teardown();
  take_edits();
}

void reach_fork_point() {
  journal::Gtest& gtest = shared->gtest;
  gtest.unit_test = reinterpret_cast<std::uint64_t>(gtest_unit_test());
  gtest.filter = reinterpret_cast<std::uint64_t>(gtest_filter_flag());
  gtest.shuffle = reinterpret_cast<std::uint64_t>(gtest_shuffle_flag());
  if (!gtest.shares_setup) {
    if (serve_forks()) take_edits();
    return;
  }
  syscall(SYS_getppid, journal::own_call_mark);
  if (shared->case_fork.edit_count == 0) {
    serve_forks();  // the executor has refused, and this only lets the case run in place
    return;
  }
  take_edits(gtest.edits_to_choose_suite);
  auto** const hooks = reinterpret_cast<SuiteHook**>(gtest.suite_hooks);
  suite_setup = hooks[0];
  hooks[0] = set_up_suite_then_fork;
}

}  // namespace

void follow_gtest_event(const char* bytes, std::size_t size) {
  unread_stream_target = nullptr;
  const auto is = [&](std::string_view start) {
    return size >= start.size() && after_prefix(bytes, start.data()) != nullptr;
  };
  follow_gtest_properties(is("event=TestEnd"));
  if (shared->settings.fork_point != journal::ForkPoint::at_gtest_filter) return;
  has_registered = true;  // GoogleTest opens its stream after that
  if (is("event=TestStart") || is("event=TestProgramEnd")) {
    undo_edits(journal::Edit::Span::outside_case);
  } else if (is("event=TestEnd")) {
    make_edits(journal::Edit::Span::outside_case);
  }
}

void keep_gtest_stream_target() {
  if (!has_asked_for_stream) unread_stream_target = variable(stream_variable);
  if (variable(stream_variable) != nullptr && !shared->settings.lists_gtest) find_gtest_properties();
}

void prepare_gtest_listing() {
  if (!shared->settings.lists_gtest) return;
  if (auto* const flag = gtest_list_flag()) *flag = true;
}

void check_gtest_filter() {
  if (!shared->settings.lists_gtest || shared->state.main_entered == 0) return;
  const auto* const filter = gtest_filter_flag();
  if (filter != nullptr && (filter->size != 1 || filter->bytes[0] != '*')) shared->state.has_own_filter = 1;
}

CORDON_INTERPOSE char* getenv(const char* name) noexcept {
  // GoogleTest asks for this one just before it filters its cases.
  if (has_registered && !has_reached_fork_point && is_named(name, "GTEST_SHARD_STATUS_FILE") && owns_journal()) {
    has_reached_fork_point = true;
    reach_fork_point();
  }
  if (is_named(name, stream_variable)) {
    has_asked_for_stream = true;
    if (unread_stream_target != nullptr) return unread_stream_target;
  }
  return variable(name);
}

}  // namespace cordon::preload
