// Groups of cmocka tests. Each argument names a group to run.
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

void passes(void**) { std::printf("all is well"); }
void differs(void**) { assert_int_equal(1, 2); }
void skips(void**) { skip(); }
void faults(void**) { store_at_zero(); }
void aborts(void**) { std::abort(); }
void exits(void**) { quit_early(); }
void unprepared(void**) {}
void untidy(void**) {}
int refuses(void**) { return -1; }

int run_group(std::string_view name) {
  const CMUnitTest good[] = {cmocka_unit_test(passes)};
  const CMUnitTest mixed[] = {cmocka_unit_test(differs),
                              cmocka_unit_test(faults),
                              cmocka_unit_test(passes),
                              cmocka_unit_test(skips),
                              cmocka_unit_test_setup(unprepared, refuses),
                              cmocka_unit_test_teardown(untidy, refuses)};
  const CMUnitTest aborting[] = {cmocka_unit_test(aborts)};
  const CMUnitTest exiting[] = {cmocka_unit_test(exits)};
  if (name == "mixed") return cmocka_run_group_tests(mixed, nullptr, nullptr);
  if (name == "aborting") return cmocka_run_group_tests(aborting, nullptr, nullptr);
  if (name == "exiting") return cmocka_run_group_tests(exiting, nullptr, nullptr);
  return cmocka_run_group_tests(good, name == "bad-setup" ? refuses : nullptr,
                                name == "bad-teardown" ? refuses : nullptr);
}

}  // namespace

int main(int count, char** arguments) {
  int status = 0;
  for (int index = 1; index < count; ++index) status |= run_group(arguments[index]);
  return status;
}
