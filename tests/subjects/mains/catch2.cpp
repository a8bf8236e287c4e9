// A Catch2 program whose `main` has habits.
#define CATCH_CONFIG_RUNNER
#include <random>

#include "catch2/framework.hpp"
#include "mains/habits.hpp"

#ifdef SUBJECT_HAS_CATCH2_3
#include <catch2/catch_test_case_info.hpp>
#include <catch2/interfaces/catch_interfaces_registry_hub.hpp>
#include <catch2/interfaces/catch_interfaces_testcase.hpp>
#include <catch2/internal/catch_context.hpp>
#include <catch2/internal/catch_random_number_generator.hpp>
#endif

static std::size_t case_count() { return Catch::getRegistryHub().getTestCaseRegistry().getAllTests().size(); }

#ifdef SUBJECT_HAS_CATCH2_3
static void mark_seed() { mark(std::to_string(Catch::sharedRng()()), "drawn"); }
#else
static void mark_seed() {}
#endif

#line 1200
TEST_CASE("first") { CHECK(passes("first")); }
TEST_CASE("second") { CHECK(passes("second")); }
TEST_CASE("third") { CHECK(passes("third")); }
TEST_CASE("fourth") { CHECK(passes("fourth")); }
TEST_CASE("fifth") { CHECK(passes("fifth")); }
TEST_CASE("slow") {
  if (has_habit("marks-seed")) mark_seed();
  CHECK((passes("slow") && case_count() == 6));
}

int main(int count, char** words) {
  if (!before_parsing(count, words)) return status_of_child == 0 ? 0 : 1;
  Catch::Session session;
  if (const int status = session.applyCommandLine(count, words)) return status;
  after_parsing();
  Catch::ConfigData& settings = session.configData();
  if (has_habit("replaces-filter")) settings.testsOrTags = {"~slow"};
  if (has_habit("adds-to-filter")) settings.testsOrTags.emplace_back("~slow");
  if (has_habit("matches-nothing")) settings.testsOrTags = {"[none]"};
  if (has_habit("stops-early")) settings.abortAfter = 1;
  const char* const chosen = std::getenv("REPORTER");
  const std::string reporter = chosen != nullptr ? chosen : "junit";
#ifdef SUBJECT_HAS_CATCH2_3
  if (has_habit("sets-reporter")) settings.reporterSpecifications = {*Catch::parseReporterSpec(reporter)};
  if (has_habit("sets-output")) settings.defaultOutputFilename = "results.xml";
  if (has_habit("sets-order")) settings.runOrder = Catch::TestRunOrder::Randomized;
  if (!has_habit("sets-order")) settings.runOrder = Catch::TestRunOrder::Declared;
#else
  if (has_habit("sets-reporter")) settings.reporterName = reporter;
  if (has_habit("sets-output")) settings.outputFilename = "results.xml";
  if (has_habit("sets-order")) settings.runOrder = Catch::RunTests::InRandomOrder;
#endif
  if (has_habit("sets-order")) settings.rngSeed = std::random_device()();
  if (has_habit("sets-seed")) settings.rngSeed = 7;
  if (has_habit("runs-twice") && session.run() != 0) return 1;
  is_second_run = has_habit("runs-twice");
  return exit_status(session.run());
}
