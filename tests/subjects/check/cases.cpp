// Suites of Check tests. Each argument names a suite, which gets a runner of its own. The exit status is always 0.
#include <csignal>
#include <cstdio>
#include <initializer_list>
#include <string_view>

#include "faults.hpp"

// Last, since its macro `fail` breaks the standard library.
#include <check.h>

namespace {

int prepared = 0;

START_TEST(passes) { std::puts("all is well"); }
START_TEST(differs) { ck_assert_int_eq(1, 2); }
START_TEST(faults) { store_at_zero(); }
START_TEST(faults_again) { release_twice(); }
START_TEST(exits) { std::exit(3); }
START_TEST(raises) { std::raise(SIGUSR1); }
START_TEST(hangs) { block_for_ever(); }
START_TEST(is_even) { ck_assert_int_eq(_i % 2, 0); }
START_TEST(is_prepared) { ck_assert_int_eq(prepared, 1); }

void prepare() { ++prepared; }
void refuse() { ck_abort_msg("refused"); }

TCase* add(Suite* suite, const char* name, std::initializer_list<const TTest*> tests) {
  TCase* const group = tcase_create(name);
  tcase_set_timeout(group, 0);
  for (const TTest* const test : tests) tcase_add_test(group, test);
  suite_add_tcase(suite, group);
  return group;
}

Suite* suite_named(std::string_view name) {
  Suite* const suite = suite_create(name.data());
  if (name == "mixed") {
    tcase_add_loop_test(add(suite, "core", {differs, faults, exits, passes}), is_even, 1, 3);
  } else if (name == "expected") {
    TCase* const group = add(suite, "ends", {faults_again});
    tcase_add_test_raise_signal(group, raises, SIGUSR1);
    tcase_add_test_raise_signal(group, faults, SIGUSR1);
    tcase_add_test_raise_signal(group, passes, SIGUSR1);
    tcase_add_exit_test(group, exits, 3);
  } else if (name == "fixtures") {
    tcase_add_unchecked_fixture(add(suite, "once", {is_prepared}), prepare, nullptr);
    tcase_add_unchecked_fixture(add(suite, "unchecked", {passes, differs}), refuse, nullptr);
    tcase_add_checked_fixture(add(suite, "setup", {passes}), refuse, nullptr);
    tcase_add_checked_fixture(add(suite, "teardown", {passes}), nullptr, refuse);
  } else {
    tcase_set_timeout(add(suite, "hung", {hangs}), name == "impatient" ? 0.5 : 0);
    add(suite, "next", {passes});
  }
  return suite;
}

}  // namespace

int main(int count, char** arguments) {
  for (int index = 1; index < count; ++index) {
    SRunner* const runner = srunner_create(suite_named(arguments[index]));
    srunner_run_all(runner, CK_NORMAL);
    srunner_free(runner);
  }
}
