// doctest cases of every kind. With NAMES set, each NUL-terminated name in that file is one more, in suite "made".
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <chrono>
#include <cstdio>
#include <deque>
#include <fstream>
#include <stdexcept>
#include <string>

#include "faults.hpp"

TEST_SUITE("plain") {
  TEST_CASE("passes") { std::puts("first words"); }
  TEST_CASE("fails") {
    std::puts("second words");
    INFO("while adding");
    CHECK(1 + 1 < 2);
  }
  TEST_CASE("throws") { throw std::runtime_error("ledger is closed"); }
  TEST_CASE("off" * doctest::skip()) { FAIL("must not run"); }
  TEST_CASE("warns") { WARN(2 == 3); }
  TEST_CASE("subcases") {
    SUBCASE("good") { CHECK(true); }
    SUBCASE("bad") { FAIL_CHECK("inside"); }
  }
  TEST_CASE("fails as it should" * doctest::should_fail()) { CHECK(false); }
  TEST_CASE("should fail" * doctest::should_fail()) { CHECK(true); }
  TEST_CASE("may fail" * doctest::may_fail()) { REQUIRE(false); }
  TEST_CASE("fails once as expected" * doctest::expected_failures(1)) { CHECK(false); }
  TEST_CASE("fails too seldom" * doctest::expected_failures(2)) { CHECK(false); }
  TEST_CASE("slow" * doctest::timeout(0.001)) { std::this_thread::sleep_for(std::chrono::milliseconds(5)); }
  TEST_CASE("twin") { CHECK(true); }
  TEST_CASE("twin") { FAIL("the second twin"); }
}

struct BadSetup {
  BadSetup() { store_at_zero(); }
};
struct BadTeardown {
  ~BadTeardown() { store_at_zero(); }
};

TEST_SUITE("faults") {
  TEST_CASE("before the crash") { CHECK(true); }
  TEST_CASE("crashes" * doctest::may_fail()) {
    std::printf("last words");
    FAIL_CHECK("seen before the crash");
    store_at_zero();
  }
  TEST_CASE("exits") { quit_early(); }
  TEST_CASE("frees twice") { release_twice(); }
  TEST_CASE("child finishes") { let_a_child_finish(); }
  TEST_CASE("child aborts") {
    if (fork() == 0) std::abort();
    wait(nullptr);
  }
  TEST_CASE("closes descriptors") { close_inherited_descriptors(); }
  TEST_CASE_FIXTURE(BadSetup, "bad setup") {}
  TEST_CASE_FIXTURE(BadTeardown, "bad teardown") {}
}

// Says which case ran, in the report and in the file at RAN.
static void fail_with_number() {
  const unsigned number = doctest::getContextOptions()->currentTest->m_line;
  std::ofstream(std::getenv("RAN"), std::ios::app) << number << "\n";
  FAIL("number ", number, ".");
}

int main(int count, char** arguments) {
  if (std::getenv("IGNORE_FLAGS") != nullptr) return 3;
  std::deque<std::string> names;
  std::ifstream file(std::getenv("NAMES") != nullptr ? std::getenv("NAMES") : "");
  for (std::string name; std::getline(file, name, '\0');) {
    const auto number = static_cast<unsigned>(names.size());
    // Two files, so that doctest's order is not the order of registration.
    doctest::detail::regTest(doctest::detail::TestCase(fail_with_number, number % 2 == 0 ? "even" : "odd", number,
                                                       doctest::detail::TestSuite() * "made") *
                             names.emplace_back(name).c_str());
  }
  return doctest::Context(count, arguments).run();
}
