#include <fmt/format.h>

#include "project.hpp"
#include "support/catch.hpp"

namespace cordon::testing {
namespace {

// A launcher, as `${launch} 5`, and the programs, as ${gtest} and so on.
struct LaunchedTree : Workspace {
  LaunchedTree() { script("launch", "shift; echo \"$@\" >>launched; COLOUR=green exec \"$@\""); }

  void add(const std::string& name, const std::string& text) const {
    write(name, fmt::format("set(launch \"{}/launch\")\nset(gtest \"{}\")\nset(catch2 \"{}\")\nset(doctest \"{}\")\n{}",
                            path().string(), subject("ctest_gtest"), subject("ctest_catch2"), subject("ctest_doctest"),
                            text));
  }
  RunOutcome run(Words arguments = {}) const {
    arguments.insert(arguments.end(), {".", "--no-rerun-alone"});
    return run_cordon(*this, arguments);
  }
};

TEST_CASE("discovered tests are read behind a launcher") {
  const LaunchedTree tree;
  tree.add("unit_tests-1.cmake", R"(
    foreach(name Plain.SeesColour Plain.Skips Fault.QuitsEarly)
      add_test(${name} ${launch} 5 ${gtest} --gtest_filter=${name} --gtest_also_run_disabled_tests)
      set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION [=[\[  SKIPPED \]]=])
    endforeach()
    add_test(catch2.5.quits ${launch} 5 ${catch2} quits)
    add_test(doctest.fails ${launch} 5 ${doctest} --test-case=fails))");
  tree.add("CTestTestfile.cmake", "include(unit_tests-1.cmake)");
  const RunOutcome run = tree.run();
  CHECK(run["Plain.SeesColour"].verdict == "passed");
  CHECK(run["Plain.Skips"].status == "skipped");
  CHECK(run["Fault.QuitsEarly"].verdict.starts_with("unresolved no-done"));
  CHECK(run["catch2.5.quits"].verdict.starts_with("unresolved no-done"));
  CHECK(run["doctest.fails"].verdict == "failed assertion");
  CHECK(tree.run({"-R", "Colour", "--wrapper", "env"}).status == 0);
}

TEST_CASE("a whole program is read behind a launcher that the cache names") {
  const LaunchedTree tree;
  tree.add("CTestTestfile.cmake", "add_test(whole env A=1 ${gtest} --gtest_filter=Fault.QuitsEarly)");
  tree.write("CMakeCache.txt", GENERATE("CMAKE_TEST_LAUNCHER:UNINITIALIZED=env;A=1\n",
                                        "CMAKE_TEST_LAUNCHER:STRING=env\nCMAKE_CROSSCOMPILING_EMULATOR:STRING=A=1\n"));
  CHECK(tree.run()["Fault.QuitsEarly"].verdict.starts_with("unresolved no-done"));
}

TEST_CASE("a target's own emulator is told from a command that names the program") {
  const std::string call =
      GENERATE("add_test(NAME all COMMAND unit --gtest_filter=Fault.QuitsEarly)",
               "add_test(\n NAME my_${name} # why\n COMMAND ${name} --gtest_filter=Fault.QuitsEarly)",
               "add_test(NAME all COMMAND ${name} --gtest_filter=Fault.QuitsEarly WORKING_DIRECTORY /)",
               "gtest_add_tests(TARGET unit SOURCES ${CMAKE_BINARY_DIR}/scanned.cpp)");
  CAPTURE(call);
  const Project project(fmt::format(R"cmake(
    include(GoogleTest)
    file(WRITE ${{CMAKE_BINARY_DIR}}/scanned.cpp "TEST(Fault, QuitsEarly) {{}}\n")
    file(COPY_FILE "{}" ${{CMAKE_BINARY_DIR}}/unit)
    set(name unit)
    add_executable(unit IMPORTED)
    set_target_properties(unit PROPERTIES IMPORTED_LOCATION ${{CMAKE_BINARY_DIR}}/unit CROSSCOMPILING_EMULATOR "env;A=1")
    {}
    add_test(NAME unit_is_a_file COMMAND sh -c "echo $# >>log" sh $<TARGET_FILE:unit>))cmake",
                                    subject("ctest_gtest"), call));
  const RunOutcome run = project.cordon();
  CHECK(run["Fault.QuitsEarly"].verdict.starts_with("unresolved no-done"));
  CHECK(run["unit_is_a_file"].verdict == "passed");
  CHECK(project.read("build/log") == "1\n");
}

TEST_CASE("a list in a variable is no launcher") {
  const Project project(fmt::format(R"cmake(
    set(command sh -c "echo $# >>log" sh "{}")
    add_test(NAME reads COMMAND ${{command}}))cmake",
                                    subject("ctest_gtest")));
  CHECK(project.cordon()["reads"].verdict == "passed");
  CHECK(project.read("build/log") == "1\n");
}

TEST_CASE("the script that CMake 4.4.0 starts a case with is bypassed") {
  const LaunchedTree tree;
  tree.add("CTestTestfile.cmake", R"(
    function(add_case name executor)
      add_test(${name} cmake -D TEST_EXECUTABLE=${gtest} -D "TEST_EXECUTOR=${executor}" -D TEST_FILTER=${name}
               -D TEST_XML_OUTPUT= -D "TEST_EXTRA_ARGS=a b;c" -P /usr/share/cmake-4.4/Modules/GoogleTest/LaunchTest.cmake)
    endfunction()
    add_case(Fault.QuitsEarly "")
    add_case(Fault.Crashes "")
    add_case(Plain.SeesColour "${launch};5")
    set_tests_properties(Fault.Crashes PROPERTIES WILL_FAIL ON))");
  const RunOutcome run = tree.run();
  CHECK(run["Fault.QuitsEarly"].verdict.starts_with("unresolved no-done"));
  CHECK(run["Fault.Crashes"].verdict.starts_with("unresolved crash"));
  CHECK(run["Plain.SeesColour"].verdict == "passed");
  CHECK(contains(tree.read("launched"), " a b c"));
}

}  // namespace
}  // namespace cordon::testing
