// Boost.Test cases of every kind. GLOBAL says how the global fixture misbehaves. With NAMES set, each
// NUL-terminated name in that file is one more case, in suite "made".
#ifdef HEADER_ONLY
#define BOOST_TEST_NO_MAIN
#define BOOST_TEST_ALTERNATIVE_INIT_API
#include <boost/test/included/unit_test.hpp>
#else
#define BOOST_TEST_DYN_LINK
#include <boost/test/unit_test.hpp>
#endif

#include <boost/test/data/test_case.hpp>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string>
#include <tuple>

#include "faults.hpp"

namespace test = boost::unit_test;

static bool global_is(const std::string& wish) {
  return std::getenv("GLOBAL") != nullptr && std::getenv("GLOBAL") == wish;
}

struct Global {
  Global() {
    if (global_is("throws")) throw std::runtime_error("no database");
    if (global_is("silences")) test::unit_test_log.set_threshold_level(test::log_warnings);
  }
  void teardown() { BOOST_TEST(!global_is("leaves a mess")); }
};
BOOST_TEST_GLOBAL_FIXTURE(Global);

static void throw_up() { throw std::runtime_error("no printer"); }
static void complain() { BOOST_ERROR("left a mess"); }
static void do_nothing() {}

static boost::test_tools::assertion_result has_scanner(test::test_unit_id) {
  boost::test_tools::assertion_result result(false);
  result.message() << "no scanner";
  return result;
}

struct Throws {
  Throws() { throw_up(); }
};
struct BadSetup {
  BadSetup() { store_at_zero(); }
};
struct BadTeardown {
  ~BadTeardown() { store_at_zero(); }
};

BOOST_AUTO_TEST_SUITE(plain, *test::label("quick"))
BOOST_AUTO_TEST_CASE(needs_passing, *test::depends_on("plain/passes")) {}
BOOST_AUTO_TEST_CASE(passes) { std::puts("first words"); }
BOOST_AUTO_TEST_CASE(fails, *test::label("sums")) {
  std::puts("second words");
  BOOST_TEST_INFO("while adding");
  BOOST_TEST(1 + 1 < 2);
}
BOOST_AUTO_TEST_CASE(throws) { throw std::runtime_error("ledger is closed"); }
BOOST_AUTO_TEST_CASE(off, *test::disabled()) { BOOST_FAIL("must not run"); }
BOOST_AUTO_TEST_CASE(warns) { BOOST_WARN(2 == 3); }
BOOST_AUTO_TEST_CASE(fails_as_expected, *test::expected_failures(1)) { BOOST_TEST(false); }
BOOST_AUTO_TEST_CASE(fails_too_often, *test::expected_failures(1)) {
  BOOST_TEST(false);
  BOOST_TEST(false);
}
BOOST_AUTO_TEST_CASE(unmet, *test::precondition(has_scanner)) { BOOST_FAIL("must not run"); }
BOOST_AUTO_TEST_CASE(needs_failing, *test::depends_on("plain/fails")) { BOOST_FAIL("must not run"); }
BOOST_AUTO_TEST_CASE(needs_disabled, *test::depends_on("plain/off")) { BOOST_FAIL("must not run"); }
BOOST_FIXTURE_TEST_CASE(fixture_throws, Throws) {}
BOOST_DATA_TEST_CASE(data, test::data::xrange(2), number) { BOOST_TEST(number == 0); }
using Types = std::tuple<char, int>;
BOOST_AUTO_TEST_CASE_TEMPLATE(typed, Type, Types) { BOOST_TEST(sizeof(Type) == 1U); }

BOOST_AUTO_TEST_SUITE(unmet_suite, *test::precondition(has_scanner))
BOOST_AUTO_TEST_CASE(member) { BOOST_FAIL("must not run"); }
BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_SUITE(bad_start, *test::fixture(throw_up))
BOOST_AUTO_TEST_CASE(member) {}
BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_SUITE(bad_end, *test::fixture(do_nothing, complain))
BOOST_AUTO_TEST_CASE(member) {}
BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(faults)
BOOST_AUTO_TEST_CASE(before_the_crash) {}
BOOST_AUTO_TEST_CASE(crashes) {
  BOOST_ERROR("seen before the crash");
  std::printf("last words");
  store_at_zero();
}
BOOST_AUTO_TEST_CASE(needs_crashing, *test::depends_on("faults/crashes")) {}
BOOST_AUTO_TEST_CASE(exits) { quit_early(); }
BOOST_AUTO_TEST_CASE(frees_twice) { release_twice(); }
BOOST_AUTO_TEST_CASE(child_finishes) { let_a_child_finish(); }
BOOST_AUTO_TEST_CASE(closes_descriptors) { close_inherited_descriptors(); }
BOOST_FIXTURE_TEST_CASE(bad_setup, BadSetup) {}
BOOST_FIXTURE_TEST_CASE(bad_teardown, BadTeardown) {}
BOOST_AUTO_TEST_SUITE(bad_end, *test::fixture(do_nothing, store_at_zero))
BOOST_AUTO_TEST_CASE(member) {}
BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_SUITE(bad_start, *test::fixture(store_at_zero))
BOOST_AUTO_TEST_CASE(member) {}
BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_SUITE_END()

static bool add_named_cases() {
  if (std::getenv("NAMES") == nullptr) return true;
  test::test_suite* const suite = BOOST_TEST_SUITE("made");
  std::ifstream file(std::getenv("NAMES"));
  std::size_t number = 0;
  for (std::string name; std::getline(file, name, '\0'); ++number) {
    // Says which case ran, in the report and in the file at RAN.
    const auto body = [number] {
      std::ofstream(std::getenv("RAN"), std::ios::app) << number << "\n";
      BOOST_ERROR("number " << number << ".");
    };
    suite->add(test::make_test_case(body, name, __FILE__, number));
  }
  test::framework::master_test_suite().add(suite);
  return true;
}

int main(int count, char** arguments) {
  if (std::getenv("IGNORE_FLAGS") != nullptr) return 3;
  return test::unit_test_main(add_named_cases, count, arguments);
}
