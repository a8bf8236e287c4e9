#include "project.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "support/catch.hpp"

namespace cordon::testing {

Project::Project(const std::string& lists, const Words& cmake_arguments) {
  write("CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.22)
    project(sample NONE)
    enable_testing()
    function(sh name script)
      add_test(NAME ${name} COMMAND sh -c "${script}")
      cmake_parse_arguments(PARSE_ARGV 2 the "" "" "")
      set_tests_properties(${name} PROPERTIES COST 0 ${the_UNPARSED_ARGUMENTS})
    endfunction()
    )" + lists + "\n");
  Words command = {"cmake", "-S", ".", "-B", "build"};
  command.insert(command.end(), cmake_arguments.begin(), cmake_arguments.end());
  const Finished configured = execute(command);
  INFO(configured.err);
  REQUIRE(configured.status == 0);
}

RunOutcome Project::cordon(Words arguments, const Words& environment) const {
  arguments.insert(arguments.begin(), "build");
  return run_cordon(*this, arguments, environment);
}

Verdicts Project::under_ctest(Words arguments) const {
  arguments.insert(arguments.begin(), {"ctest", "--test-dir", "build"});
  const std::string printed = execute(arguments).out;
  const RE2 line(R"( Test +#\d+: (.*?) \.+ *(Passed|\*\*\*Skipped|\*\*\*Not Run \(Disabled\)|[^.]))");
  Verdicts verdicts;
  re2::StringPiece rest = printed;
  for (std::string name, word; RE2::FindAndConsume(&rest, line, &name, &word);) {
    verdicts[name] = word == "Passed" ? "passed" : word.size() > 1 ? "skipped" : "failed";
  }
  return verdicts;
}

RunOutcome Project::compare(const Words& arguments) const {
  write("build/log", "");
  const Verdicts expected = under_ctest(arguments);
  REQUIRE_FALSE(expected.empty());
  write("build/log", "");
  RunOutcome outcome = cordon(arguments);
  INFO(outcome.out << outcome.err);
  CHECK(in_ctest_terms(outcome) == expected);
  const bool fails =
      std::any_of(expected.begin(), expected.end(), [](const auto& test) { return test.second == "failed"; });
  CHECK(outcome.status == (fails ? 1 : 0));
  return outcome;
}

Verdicts in_ctest_terms(const RunOutcome& outcome) {
  Verdicts verdicts;
  for (const ReportedSuite& suite : outcome.suites) {
    for (const ReportedCase& reported : suite.cases) {
      if (reported.status == "filtered" || reported.status == "not-run") continue;
      verdicts[reported.name] =
          reported.status == "passed" || reported.status == "skipped" ? reported.status : "failed";
    }
  }
  return verdicts;
}

}  // namespace cordon::testing
