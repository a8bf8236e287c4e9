#include <fmt/format.h>

#include "project.hpp"
#include "support/catch.hpp"

namespace cordon::testing {
namespace {

// The target `unit`, which is a copy of the subject by the time that its tests are discovered.
std::string target_from(const std::string& name) {
  return fmt::format(R"cmake(
    enable_language(C)
    file(WRITE ${{CMAKE_BINARY_DIR}}/main.c "int main(void) {{ return 0; }}")
    add_executable(unit ${{CMAKE_BINARY_DIR}}/main.c)
    add_custom_command(TARGET unit POST_BUILD COMMAND cp "{}" $<TARGET_FILE:unit>)
  )cmake",
                     subject(name));
}

void build(const Project& project) {
  const Finished built = project.execute({"cmake", "--build", "build"});
  INFO(built.out << built.err);
  REQUIRE(built.status == 0);
}

std::string whole_gtest(const std::string& rest) {
  return fmt::format("add_test(NAME whole COMMAND \"{}\" {})\n", subject("ctest_gtest"), rest);
}

TEST_CASE("GoogleTest's discovered tests keep their names and properties, and are forked") {
  const Project project(target_from("ctest_gtest") + fmt::format(R"cmake(
    include(GoogleTest)
    gtest_discover_tests(unit DISCOVERY_MODE {} TEST_PREFIX my. PROPERTIES ENVIRONMENT COLOUR=green)
  )cmake",
                                                                 GENERATE("POST_BUILD", "PRE_TEST")));
  CHECK(project.compare()["unit_NOT_BUILT"].verdict == "unresolved spawn");
  build(project);
  const RunOutcome outcome = project.compare({"-E", "QuitsEarly", "-j", "2"});
  CHECK(outcome["my.Plain.SeesColour"].verdict == "passed");
  CHECK(outcome["my.Plain.Fails"].verdict == "failed assertion");
  CHECK(outcome["my.Fault.Crashes"].has_frame("store_at_zero"));
  CHECK(contains(outcome["my.Plain.Second"]["launch"], "fork"));

  // The one difference: ctest takes an early exit with status 0 for a pass.
  const RunOutcome all = project.cordon();
  REQUIRE(all.suites.size() == 1);
  CHECK(all.suites[0].name == "unit");
  CHECK(contains(all["my.Fault.QuitsEarly"].verdict, "unresolved no-done"));
  CHECK(contains(all.out, "ctest"));
}

TEST_CASE("discovered tests with output files or patterns run as written") {
  const Project project(target_from("ctest_gtest") + R"cmake(
    include(GoogleTest)
    gtest_discover_tests(unit TEST_FILTER Plain.* XML_OUTPUT_DIR ${CMAKE_BINARY_DIR}/xml)
    gtest_discover_tests(unit TEST_FILTER Plain.* TEST_PREFIX matched. PROPERTIES FAIL_REGULAR_EXPRESSION "RUN.*First")
    gtest_discover_tests(unit TEST_FILTER Plain.* TEST_PREFIX inverted. PROPERTIES WILL_FAIL ON)
  )cmake");
  build(project);
  CHECK(project.cordon().suites.size() == 1);
  CHECK(contains(project.read("build/xml/Plain.Fails.xml"), "as planned"));
  CHECK(project.compare()["matched.Plain.First"].status == "failed");
}

TEST_CASE("Catch2's discovered tests are forked") {
  const Project project(target_from("ctest_catch2") + "include(" CATCH2_MODULES
                                                      "/Catch.cmake)\ncatch_discover_tests(unit)");
  build(project);
  const RunOutcome outcome = project.compare();
  REQUIRE(outcome.suites.size() == 1);
  for (const ReportedCase& reported : outcome.suites[0].cases) CHECK(contains(reported["launch"], "fork"));
  CHECK(contains(outcome["a [bracket] fails"].message, "as planned"));
  CHECK(outcome["crashes"].has_frame("store_at_zero"));
}

TEST_CASE("doctest's discovered tests are forked, and no twin is lost") {
  const Project project(target_from("ctest_doctest") + "include(" DOCTEST_MODULES
                                                       "/doctest.cmake)\ndoctest_discover_tests(unit)");
  build(project);
  const RunOutcome outcome = project.compare({"-E", "twin"});
  CHECK(contains(outcome["passes, with a comma"]["launch"], "fork"));
  CHECK(outcome["crashes"].has_frame("store_at_zero"));
  const RunOutcome twins = project.cordon({"-R", "twin"});
  CHECK(twins.status == 1);
  CHECK(contains(twins.out, "the second twin"));
}

TEST_CASE("a whole program is one process until --isolate case splits it") {
  const Project project(whole_gtest("--gtest_filter=Plain.F*:Plain.Second"));
  const Verdicts expected = {{"Plain.First", "passed"}, {"Plain.Second", "passed"}, {"Plain.Fails", "failed"}};
  const RunOutcome whole = project.cordon();
  CHECK(whole.suites.at(0).name == "whole");
  CHECK(in_ctest_terms(whole) == expected);
  CHECK(contains(whole["Plain.Second"].out, "case 2 of"));
  const RunOutcome split = project.cordon({"--isolate", "case"});
  CHECK(in_ctest_terms(split) == expected);
  CHECK(contains(split["Plain.Second"].out, "case 1 of"));
}

TEST_CASE("only WILL_FAIL excuses a failure that a whole program reports") {
  const std::string properties =
      GENERATE("WILL_FAIL ON", "PASS_REGULAR_EXPRESSION \"1 FAILED TEST\"", "SKIP_RETURN_CODE 1");
  const Project project(whole_gtest("--gtest_filter=Plain.F*") + "set_tests_properties(whole PROPERTIES " + properties +
                        ")");
  CHECK(project.under_ctest({}).at("whole") != "failed");
  const RunOutcome outcome = project.cordon();
  INFO(outcome.out);
  CHECK(outcome.status == (properties == "WILL_FAIL ON" ? 0 : 1));
  CHECK(contains(outcome.out, "ctest would not fail this") == (outcome.status == 1));
}

TEST_CASE("an entry that must run untouched still cannot quit early, or crash without a stack") {
  const Project project(fmt::format(R"cmake(
    add_test(catch2 "{0}" quits --reporter compact)
    add_test(doctest "{1}" --no-skip --test-case=quits)
    add_test(fine "{1}" --test-case=pass*)
    add_test(boost "{2}" --run_test=faults/crashes --report_level=detailed)
    add_test(indirect ${{CMAKE_COMMAND}} -E env A=1 "{0}" crashes)
    set_tests_properties(doctest fine boost PROPERTIES FAIL_REGULAR_EXPRESSION never)
  )cmake",
                                    subject("ctest_catch2"), subject("ctest_doctest"), subject("boost_cases")));
  const RunOutcome outcome = project.cordon();
  CHECK(outcome.verdicts() == Verdicts{{"catch2", "unresolved no-done test"},
                                       {"doctest", "unresolved no-done test"},
                                       {"fine", "passed"},
                                       {"boost", "unresolved crash test"},
                                       {"indirect", "failed exit-code"}});
  CHECK(outcome["doctest"].has_frame("quit_early"));
  CHECK(outcome["boost"].has_frame("store_at_zero"));
  CHECK(outcome["indirect"].has_frame("store_at_zero"));
}

TEST_CASE("an entry under valgrind runs as it is") {
  const Project project(fmt::format(R"cmake(
    foreach(case Plain.First Plain.Fails)
      add_test(NAME ${{case}} COMMAND valgrind --error-exitcode=9 "{}" --gtest_filter=${{case}})
    endforeach()
  )cmake",
                                    subject("ctest_gtest")));
  const RunOutcome outcome = project.compare({"-j", "2"});
  CHECK(outcome["Plain.First"].verdict == "passed");
  CHECK(contains(outcome["Plain.First"].out + outcome["Plain.First"].err, "ERROR SUMMARY: 0 errors"));
}

}  // namespace
}  // namespace cordon::testing
