// Bazel's test contract under `cordon exec`, with the variables that Bazel would set.
#include "exec.hpp"

namespace cordon::testing {
namespace {

Words bazel_variables() { return {"BAZEL_TEST=1", "XML_OUTPUT_FILE=test.xml", "TEST_PREMATURE_EXIT_FILE=premature"}; }

Words bazel_shard(int index, int count) {
  Words variables = bazel_variables();
  for (const char* const prefix : {"", "G"}) {
    variables = variables + Words{fmt::format("{}TEST_SHARD_INDEX={}", prefix, index),
                                  fmt::format("{}TEST_TOTAL_SHARDS={}", prefix, count),
                                  fmt::format("{}TEST_SHARD_STATUS_FILE=sharded", prefix)};
  }
  return variables;
}

TEST_CASE("Bazel's shards take the filtered cases in turn, and a shard may be empty", "[exec]") {
  const Workspace workspace;
  const std::string program = scripted(workspace, {"a", "b", "c"}, "echo $1 >>ran");
  const std::vector<Words> expected{{"S.a"}, {"S.c"}, {}};
  for (int index = 0; index < 3; ++index) {
    CHECK(exec(workspace, {program}, bazel_shard(index, 3) + Words{"TESTBRIDGE_TEST_ONLY=S.*-*.b"}).status == 0);
    CHECK(contains(workspace.read("test.xml"), "<testsuites"));
    CHECK(cases_in_xml(workspace.read("test.xml")) == expected.at(static_cast<std::size_t>(index)));
    CHECK(remove(workspace.path() / "sharded"));
  }
  CHECK(workspace.read("ran") == "0\n2\n");
  CHECK_FALSE(exists(workspace.path() / "premature"));
}

TEST_CASE("Bazel's filter is read in the framework's syntax, or else in cordon's", "[exec]") {
  const Workspace workspace;
  const auto selected = [&](const Words& command, const std::string& filter) {
    CHECK(exec(workspace, command, bazel_variables() + Words{"TESTBRIDGE_TEST_ONLY=" + filter}).status == 0);
    return cases_in_xml(workspace.read("test.xml"));
  };
  CHECK(selected({subject("ctest_catch2")}, "passes*,#7*") == Words{"passes, with a comma", "#7 starts with a hash"});
  CHECK(selected({workspace.script("two.t", "echo 1..2; echo ok 1 - one; echo ok 2 - other")}, "oth*") ==
        Words{"other"});
}

TEST_CASE("a plain program shards itself under Bazel, and keeps its own report", "[exec]") {
  const Workspace workspace;
  workspace.script("test",
                   R"(touch $TEST_SHARD_STATUS_FILE; echo "<own $TEST_SHARD_INDEX $TEST_TMPDIR>" >$XML_OUTPUT_FILE)");
  CHECK(exec(workspace, {"./test"}, bazel_shard(1, 2) + Words{"TEST_TMPDIR=/given"}).status == 0);
  CHECK(workspace.read("test.xml") == "<own 1 /given>\n");
  CHECK(exists(workspace.path() / "sharded"));
}

TEST_CASE("a program that cannot be split runs in Bazel's first shard only", "[exec]") {
  const Workspace workspace;
  workspace.script("one.t", "echo ${TEST_SHARD_INDEX-whole} >>ran; echo 1..1; echo ok");
  for (const int index : {0, 1}) CHECK(exec(workspace, {"./one.t"}, bazel_shard(index, 2)).status == 0);
  CHECK(workspace.read("ran") == "whole\n");
}

TEST_CASE("TEST_TIMEOUT ends a hang, whose stack and output Bazel then gets", "[exec]") {
  const Workspace workspace;
  const Finished run = exec(workspace, {"sh", "-c", "echo waiting; exec sleep 300"},
                            bazel_variables() + Words{"TEST_TIMEOUT=3", "TEST_UNDECLARED_OUTPUTS_DIR=outputs"});
  CHECK(run.status == 99);
  CHECK(contains(workspace.read("test.xml"), "nanosleep"));
  CHECK(workspace.read("outputs/sh/sh/stdout") == "waiting\n");
}

}  // namespace
}  // namespace cordon::testing
