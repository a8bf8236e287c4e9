// What only a real CMake 4.4 can write or read.
#include <fmt/format.h>

#include <cstdlib>

#include "support/catch.hpp"
#include "support/cordon.hpp"
#include "support/skip.hpp"

namespace cordon::testing {
namespace {

struct NewCmakeProject : Workspace {
  explicit NewCmakeProject(const std::string& lists) {
    if (CORDON_HAS_NEW_CMAKE == 0) skip("it needs CMake 4.4");
    write("CMakeLists.txt", "cmake_minimum_required(VERSION 4.4)\nproject(sample NONE)\nenable_testing()\n" + lists);
  }

  void configure(Words arguments) const {
    arguments.insert(arguments.begin(), CORDON_NEW_CMAKE);
    const Finished configured = execute(arguments);
    INFO(configured.err);
    REQUIRE(configured.status == 0);
  }
  RunOutcome cordon(const Words& arguments) const {
    const std::string tools = std::filesystem::path(CORDON_NEW_CMAKE).parent_path();
    return run_cordon(*this, arguments, {fmt::format("PATH={}:{}", tools, std::getenv("PATH"))});
  }
};

TEST_CASE("a TEST_LAUNCHER becomes the wrapper", "[new-cmake]") {
  const NewCmakeProject project(fmt::format(R"cmake(
    include(GoogleTest)
    add_executable(unit IMPORTED)
    set_target_properties(unit PROPERTIES IMPORTED_LOCATION "{}" TEST_LAUNCHER "env;COLOUR=green")
    gtest_discover_tests(unit DISCOVERY_MODE PRE_TEST TEST_PREFIX my. TEST_FILTER *Colour:*Early)
    add_test(NAME whole COMMAND unit --gtest_filter=*Early))cmake",
                                            subject("ctest_gtest")));
  project.configure({"-B", "build"});
  const RunOutcome run = project.cordon({"build"});
  CHECK(run["my.Plain.SeesColour"].verdict == "passed");
  CHECK(run["my.Fault.QuitsEarly"].verdict.starts_with("unresolved no-done"));
  CHECK(run["Fault.QuitsEarly"].verdict.starts_with("unresolved no-done"));
}

TEST_CASE("an inherited ${fileDir} follows the version of the file that holds it", "[new-cmake]") {
  const auto [version, folder] = GENERATE(table<int, std::string>({{11, "/out"}, {12, "/more/out"}}));
  const NewCmakeProject project(R"(add_test(NAME where COMMAND sh -c [[echo "$PWD $0"]]))");
  project.write("more/base.json", fmt::format(R"({{"version": {},
    "configurePresets": [{{"name": "base", "hidden": true, "binaryDir": "${{fileDir}}/out"}}]}})",
                                              version));
  project.write("other.json", R"({"version": 12, "include": ["more/base.json"],
    "configurePresets": [{"name": "dev", "inherits": "base"}],
    "testPresets": [{"name": "all", "configurePreset": "dev", "execution": {"testPassthroughArguments": ["strict"]}}]})");
  project.configure({"--presets-file", "other.json", "--preset", "dev"});
  const RunOutcome run = project.cordon({"--presets-file", "other.json", "--preset", "all", "-v"});
  CHECK(run["where"].out == canonical(project.path()).string() + folder + " strict\n");
}

}  // namespace
}  // namespace cordon::testing
