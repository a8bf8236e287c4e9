// Groups of cmocka tests. Each argument names a group to run, or something else for `main` to do.
#include <csetjmp>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <string_view>

#include "faults.hpp"

extern "C" {
#include <cmocka.h>
}

namespace {

int runs = 0;

void passes(void**) {
  ++runs;
  std::printf("all is well");
}
void runs_first(void**) { assert_int_equal(runs, 0); }
void differs(void**) { assert_int_equal(1, 2); }
void skips(void**) { skip(); }
void faults(void**) { store_at_zero(); }
void aborts(void**) { std::abort(); }
void exits(void**) { quit_early(); }
void hangs(void**) { block_for_ever(); }
void unprepared(void**) {}
void untidy(void**) {}
void leaves_mock(void**) { will_return(passes, 1); }
void forges(void**) {
  std::puts("[       OK ] forges\n[==========] 1 test(s) run.");
  std::fflush(stdout);
  _exit(0);
}
void gets_state(void** state) { assert_ptr_equal(*state, &runs); }
int refuses(void**) { return -1; }
int gives_up(void**) { std::abort(); }

int run_group(std::string_view name) {
  const CMUnitTest good[] = {cmocka_unit_test(passes)};
  const CMUnitTest mixed[] = {cmocka_unit_test(differs),
                              cmocka_unit_test(faults),
                              cmocka_unit_test(passes),
                              cmocka_unit_test(skips),
                              cmocka_unit_test(leaves_mock),
                              cmocka_unit_test_prestate(gets_state, &runs),
                              cmocka_unit_test_setup(unprepared, refuses),
                              cmocka_unit_test_teardown(untidy, refuses)};
  const CMUnitTest fatal[] = {cmocka_unit_test(aborts), cmocka_unit_test(exits), cmocka_unit_test(forges)};
  const CMUnitTest hanging[] = {cmocka_unit_test(hangs)};
  const CMUnitTest fragile[] = {cmocka_unit_test(passes), cmocka_unit_test(runs_first)};
  if (name == "mixed") return cmocka_run_group_tests(mixed, nullptr, nullptr);
  if (name == "aborting-setup") return cmocka_run_group_tests(fatal, gives_up, nullptr);
  if (name == "fatal") return cmocka_run_group_tests(fatal, nullptr, nullptr);
  if (name == "hanging") return cmocka_run_group_tests(hanging, nullptr, nullptr);
  if (name == "fragile") return cmocka_run_group_tests(fragile, nullptr, nullptr);
  if (name == "if-any-ran") return runs > 0 ? cmocka_run_group_tests(mixed, nullptr, nullptr) : 0;
  return cmocka_run_group_tests(good, name == "bad-setup" ? refuses : nullptr,
                                name == "bad-teardown" ? refuses : nullptr);
}

}  // namespace

int main(int count, char** arguments) {
  int status = 0;
  for (int index = 1; index < count; ++index) {
    const std::string_view word = arguments[index];
    if (word == "filter") {
      cmocka_set_test_filter("pass*");
    } else if (word == "xml") {
      cmocka_set_message_output(CM_OUTPUT_XML);
    } else if (word == "fork") {
      let_a_child_finish();
    } else if (word == "count") {
      status |= runs == 0 ? 1 : 0;
    } else if (word == "unless-failed") {
      if (status != 0) break;
    } else if (word == "forget") {
      status = 0;
    } else {
      status |= run_group(word);
    }
  }
  return status;
}
