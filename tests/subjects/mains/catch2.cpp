// A Catch2 program whose `main` has habits.
#define CATCH_CONFIG_RUNNER
#include <random>

#include "catch2/framework.hpp"
#include "mains/habits.hpp"

#line 1200
TEST_CASE("first") { CHECK(passes("first")); }
TEST_CASE("second") { CHECK(passes("second")); }
TEST_CASE("third") { CHECK(passes("third")); }
TEST_CASE("fourth") { CHECK(passes("fourth")); }
TEST_CASE("fifth") { CHECK(passes("fifth")); }
TEST_CASE("slow") { CHECK(passes("slow")); }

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
  return exit_status(session.run());
}
