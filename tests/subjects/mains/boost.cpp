// A Boost.Test program whose `main` has habits.
#define BOOST_TEST_NO_MAIN
#include <boost/test/results_collector.hpp>
#include <boost/test/results_reporter.hpp>
#include <boost/test/unit_test.hpp>
#include <fstream>
#include <vector>

#include "mains/habits.hpp"

namespace test = boost::unit_test;

#line 1200
BOOST_AUTO_TEST_CASE(first) { BOOST_TEST(passes("first")); }
BOOST_AUTO_TEST_CASE(second) { BOOST_TEST(passes("second")); }
BOOST_AUTO_TEST_CASE(third) { BOOST_TEST(passes("third")); }
BOOST_AUTO_TEST_CASE(fourth) { BOOST_TEST(passes("fourth")); }
BOOST_AUTO_TEST_CASE(fifth) { BOOST_TEST(passes("fifth")); }
BOOST_AUTO_TEST_CASE(slow) { BOOST_TEST((passes("slow") && test::framework::master_test_suite().size() == 6)); }

static bool initialise() {
  after_parsing();
  if (has_habit("silences-log")) test::unit_test_log.set_threshold_level(test::log_all_errors);
  if (has_habit("awaits-first")) {
    const test::test_suite& suite = test::framework::master_test_suite();
    test::framework::get<test::test_case>(suite.get("slow")).add_precondition([first = suite.get("first")](auto) {
      return test::results_collector.results(first).passed();
    });
  }
  if (has_habit("sets-reporter")) {
    test::unit_test_log.set_format(test::OF_JUNIT);
    test::results_reporter::set_format(test::OF_CLF);
  }
  if (has_habit("sets-output")) {
    auto* const file = new std::ofstream("results.txt");
    *file << std::unitbuf;
    test::unit_test_log.set_stream(*file);
    test::results_reporter::set_stream(*file);
  }
  return true;
}

int main(int count, char** words) {
  if (!before_parsing(count, words)) return status_of_child == 0 ? 0 : 1;
  std::vector<std::string> flags(words, words + count);
  if (has_habit("replaces-filter")) flags.emplace_back("--run_test=f*,second,third");
  if (has_habit("adds-to-filter")) flags.emplace_back("--run_test=!slow");
  if (has_habit("sets-order")) flags.emplace_back("--random=1");
  if (has_habit("adds-flags")) flags.emplace_back("--report_level=short");
  std::vector<char*> pointers;
  pointers.reserve(flags.size());
  for (std::string& flag : flags) pointers.push_back(flag.data());
  return exit_status(test::unit_test_main(initialise, static_cast<int>(pointers.size()), pointers.data()));
}
