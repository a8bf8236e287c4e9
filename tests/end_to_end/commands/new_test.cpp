// cordon new.
#include "helpers.hpp"

namespace cordon::testing {
namespace {

TEST_CASE_METHOD(Project, "a new test builds and passes by the commands that come with it") {
  const auto [factory, name, program, reported] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"gtest", "Parser.EmptyInput", "parser_empty_input_test", "Parser.EmptyInput"},
      {"cmocka", "reads_it", "reads_it_test", "reads_it"},
      {"tap", "a \"100%\" # SKIP \\ case", "a_100_skip_case_test.t", "a \"100%\" # SKIP \\ case"},
      {"plain", "Smoke", "smoke_test", "smoke_test"},
  }));
  write("src/parser.h", "struct Parser { int depth; };\n");
  const std::string advice =
      succeed({"new", factory, name, "--header", "src/parser.h", "--fixture", "Scratch", "-o", "my tests/"}).out;
  shell(advice.substr(advice.find("Next:\n") + 6));
  CHECK(run_cordon(*this, {"my tests/" + program}).verdicts() == Verdicts{{reported, "passed"}});
}

TEST_CASE_METHOD(Project, "a new test has its name and its tag") {
  const auto [program, name] = GENERATE(table<std::string, std::string>(
      {{"new_catch2", "reads \"it\""}, {"new_doctest", "reads \"it\""}, {"new_boost", "outer/inner/reads"}}));
  CHECK(run_cordon(*this, {subject(program), "-k", "tag:fresh"}).verdicts() == Verdicts{{name, "passed"}});
}

TEST_CASE_METHOD(Project, "a fixture that a header defines is not declared again") {
  write("scratch.hpp", "class Scratch : public Base {};\nclass Other;\n");
  const auto source = [&](const char* fixture) {
    return succeed({"new", "Reads", "--fixture", fixture, "--header", "scratch.hpp", "-o", "-"}).out;
  };
  CHECK_FALSE(contains(source("Scratch"), "class Scratch"));
  CHECK(contains(source("Other"), "class Other : "));
}

TEST_CASE_METHOD(Project, "new refuses what would not compile, and loses no file") {
  refuse({"new"}, "what to call");
  refuse({"new", "Parser.reads it"}, "'reads it' cannot name");
  refuse({"new", "boost", "delete"}, "keyword");
  refuse({"new", "catch2", "a\nb"}, "control character");
  refuse({"new", "catch2", "a", "--tag", "x]["}, "--tag");
  refuse({"new", "jest", "a"}, "cordon-new-jest");
  write("a_b_test.cpp", "mine");
  refuse({"new", "A.B"}, "a_b_test.cpp exists");
  CHECK(read("a_b_test.cpp") == "mine");
  CHECK(contains(succeed({"new", "A.B", "--force", "--tag", "io"}).out, R"(tags = ["io"])"));
  CHECK(succeed({"new", "A.B", "--tag", "io", "-o", "-"}).out == read("a_b_test.cpp"));
}

TEST_CASE_METHOD(Project, "an executable on the PATH is a factory") {
  script("bin/cordon-new-shell", R"(printf '#!/bin/sh\n# %s|%s|%s\n' "$*" "$CORDON_NEW_TAGS" "$CORDON_NEW_MAIN")");
  script("bin/cordon-new-broken", "echo half; exit 3");
  const Words environment{"PATH=" + search_path()};
  CHECK(contains(succeed({"new", "--list"}, environment).out, "bin/cordon-new-shell\n"));
  succeed({"new", "shell", "smoke", "--tag", "quick", "-o", "smoke.sh", "--", "--own"}, environment);
  CHECK(read("smoke.sh") == "#!/bin/sh\n# smoke --own|quick|1\n");
  CHECK(run_cordon(*this, {"smoke.sh"}).status == 0);
  CHECK(contains(cordon({"new", "broken", "x", "-o", "x.sh"}, environment).err, "status 3"));
  CHECK_FALSE(exists(path() / "x.sh"));
}

TEST_CASE_METHOD(Project, "a folder of inputs becomes a suite that can be moved, and its crashes are bucketed") {
  const std::string odd_name = "id:0,\"sig\" $(x) {}\\*";
  write("first/crashes/" + odd_name, "NullMember.Again");
  write("first/crashes/deeper/b", "NullMember.Wrapped");
  write("first/crashes/c", "SharedAbortA.Again");
  write("first/crashes/mended", "Sound.Passes");
  write("first/crashes/README.txt", "");
  write("first/crashes/.state/d", "");
  script("first/target", fmt::format(R"sh(exec '{}' --gtest_filter="$(cat "$@")")sh", subject("planted_bugs")));
  const std::string file = GENERATE("{}", "");
  shell("cd first; cordon new --inputs crashes -o suite/ -- ./target " + file + "; cd ..; mv first second");
  const RunOutcome run = run_cordon(*this, {"second/suite"});
  CHECK(run.verdicts() == Verdicts{{odd_name, "unresolved crash"},
                                   {"deeper/b", "unresolved crash"},
                                   {"c", "unresolved crash"},
                                   {"mended", "passed"}});
  CHECK(run[odd_name]["bucket"] == run["deeper/b"]["bucket"]);
  CHECK(run[odd_name]["bucket"] != run["c"]["bucket"]);
  refuse({"new", "--inputs", "missing", "--", "true"}, "cannot read missing");
  refuse({"new", "--inputs", "second"}, "which program");
}

}  // namespace
}  // namespace cordon::testing
