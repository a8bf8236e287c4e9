// `cordon exec` under real runners. Each project uses programs that are already built.
#include "exec.hpp"

namespace cordon::testing {
namespace {

Finished set_up_and_run(const Workspace& project, const std::string& set_up, const Words& run) {
  const Finished configured = project.execute({"sh", "-ec", set_up}, {"MAKEFLAGS"});
  INFO(configured.out << configured.err);
  REQUIRE(configured.status == 0);
  return project.execute(run, {"MAKEFLAGS"});
}

Words sorted_matches(const std::string& text, const RE2& pattern) {
  Words found = all_matches(text, pattern);
  std::ranges::sort(found);
  return found;
}

void need_program(const std::string& name) {
  if (Workspace().execute({"sh", "-c", "command -v " + name}).status != 0) skip("it needs " + name);
}

TEST_CASE("exec is Meson's wrapper", "[exec]") {
  need_program("meson");
  const Workspace project;
  project.write("meson.build", fmt::format(R"meson(project('sample')
    sh = find_program('sh')
    unit = find_program('{}')
    test('aborts', sh, args: ['-c', 'kill -ABRT $$'], should_fail: true)
    test('crashes', find_program('{}'), should_fail: true)
    test('fails', unit, args: '--gtest_filter=*.Fails', should_fail: true)
    test('quits', unit, args: '--gtest_filter=*First:*Early', protocol: 'gtest')
    test('skips', sh, args: ['-c', 'exit 77'])
    test('tap', sh, args: ['-c', 'echo 1..2; echo ok; echo not ok >&2; echo ok'], protocol: 'tap'))meson",
                                           subject("ctest_gtest"), subject("plain_crash")));
  const Finished run = set_up_and_run(project, "meson setup build",
                                      {"meson", "test", "-C", "build", "--wrapper", cordon_path() + " exec --"});
  INFO(run.out << run.err);
  CHECK(sorted_matches(run.out.substr(0, run.out.find("Summary of")), R"((?m)^\d/6 (\w+) +ERROR)") ==
        Words{"crashes", "quits"});
  CHECK(sorted_matches(run.out, R"((?m)^\d/6 (\w+) +EXPECTEDFAIL)") == Words{"aborts", "fails"});
  CHECK(RE2::PartialMatch(run.out, "skips +SKIP"));
  CHECK(RE2::PartialMatch(run.out, "tap +OK .* 2 subtests passed"));
  CHECK(contains(project.read("build/meson-logs/testlog-cordon.txt"), "store_at_zero"));
  CHECK(cases_in_xml(project.read("build/quits.xml")) == Words{"Plain.First", "Fault.QuitsEarly"});
}

TEST_CASE("exec is Automake's log compiler", "[exec]") {
  need_program("automake");
  const Workspace project;
  project.write("configure.ac", R"(AC_INIT([sample], [1])
AM_INIT_AUTOMAKE([foreign])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
)");
  project.write("Makefile.am", R"(TESTS = crashes fails skips points.tap
XFAIL_TESTS = crashes fails
TEST_EXTENSIONS = .tap
TAP_LOG_DRIVER = $(SHELL) $(top_srcdir)/tap-driver.sh
AM_TAP_LOG_DRIVER_FLAGS = --merge
)");
  create_symlink(std::filesystem::path(subject("plain_crash")), project.path() / "crashes");
  project.script("fails", "exit 1");
  project.script("skips", "exit 77");
  project.script("points.tap", "echo 1..2; echo ok 1 one; echo 'ok 2 # SKIP'");
  const std::string compiler = cordon_path() + " exec --";
  const Finished run = set_up_and_run(project, "aclocal; autoconf; automake --add-missing; ./configure",
                                      {"make", "check", "LOG_COMPILER=" + compiler, "TAP_LOG_COMPILER=" + compiler});
  CHECK(sorted_matches(run.out, R"((?m)^([A-Z]+: [a-z.]+))") ==
        Words{"ERROR: crashes", "PASS: points.tap", "SKIP: points.tap", "SKIP: skips", "XFAIL: fails"});
  CHECK(contains(project.read("crashes.log"), "store_at_zero"));
}

TEST_CASE("exec is CMake's test launcher", "[exec][new-cmake]") {
  if (CORDON_HAS_NEW_CMAKE == 0) skip("it needs CMake 4.4");
  const Workspace project;
  project.write("CMakeLists.txt", fmt::format(R"cmake(cmake_minimum_required(VERSION 4.4)
    project(sample NONE)
    enable_testing()
    include(GoogleTest)
    add_executable(unit IMPORTED)
    set_target_properties(unit PROPERTIES IMPORTED_LOCATION "{}" TEST_LAUNCHER "{};exec;--")
    gtest_discover_tests(unit DISCOVERY_MODE PRE_TEST TEST_FILTER *First:*Skips:*Early)
    function(unit name filter)
      add_test(NAME ${{name}} COMMAND unit --gtest_filter=${{filter}})
      set_tests_properties(${{name}} PROPERTIES ${{ARGN}})
    endfunction()
    unit(crashes *Crashes WILL_FAIL ON)
    unit(fails *Fails WILL_FAIL ON)
    unit(prints *First PASS_REGULAR_EXPRESSION "1 test.\n$" FAIL_REGULAR_EXPRESSION passed)
    unit(quits *Early WILL_FAIL ON)
    unit(restarts Fault.*:Small*0 PASS_REGULAR_EXPRESSION PASSED))cmake",
                                              subject("ctest_gtest"), cordon_path()));
  const std::filesystem::path cmake = CORDON_NEW_CMAKE;
  const Finished run = set_up_and_run(project, cmake.string() + " -B build",
                                      {cmake.parent_path() / "ctest", "--test-dir", "build", "--output-on-failure"});
  INFO(run.out << run.err);
  CHECK(sorted_matches(run.out, R"(#\d: (\S+) \.+ +Passed)") == Words{"Plain.First", "fails", "prints"});
  CHECK(sorted_matches(run.out, R"(#\d: (\S+) \.+\*\*\*Skipped)") == Words{"Plain.Skips"});
  CHECK(contains(run.out, "4 tests failed out of 8"));
  CHECK(contains(run.out, "store_at_zero"));
}

}  // namespace
}  // namespace cordon::testing
