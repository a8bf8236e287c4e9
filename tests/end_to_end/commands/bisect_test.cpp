// cordon bisect.
#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

// The polluters that bisect names, and how often the program was started, listing included.
std::pair<std::string, std::size_t> bisect(const Workspace& workspace, const Words& words, const Words& environment) {
  workspace.write("starts", "");
  const Finished run = verb(workspace, Words{"bisect"} + words, environment);
  INFO(run.out << run.err);
  REQUIRE(run.status == 0);
  const std::size_t starts = workspace.read("starts").size();
  const std::string advice = run.out.substr(run.out.rfind("cordon ") + 7);
  CHECK(workspace.execute({"sh", "-c", "\"$0\" " + advice, cordon_path()}, environment).status == 1);
  const std::size_t first = run.out.find('\n') + 1;
  return {run.out.substr(first, run.out.find("It is then") - first), starts};
}

TEST_CASE("bisect finds one polluter among 1,000 cases within 15 runs") {
  const Workspace workspace;
  const Words environment{"POLLUTERS=617", "VICTIM=999"};
  const RunOutcome run = run_cordon(workspace, {subject("gtest_polluting"), "--isolate", "batch", "-j1"}, environment);
  CHECK(run["All/Many.Case/999"].verdict == "unresolved order-dependent");
  CHECK(contains(run.out, "cordon bisect All/Many.Case/999\n"));
  const auto [named, starts] = bisect(workspace, {"All/Many.Case/999"}, environment);
  CHECK(named == "    All/Many.Case/617\n");
  CHECK(starts <= 15);
}

TEST_CASE("a case that fails only in a shared process comes with a bisect command that works") {
  const Workspace workspace;
  const Words environment{"POLLUTERS=3", "VICTIM=7", "CRASHER=9"};
  workspace.write("CTestTestfile.cmake",
                  fmt::format("add_test(all {} --gtest_filter=*/?)\nadd_test(other true)", subject("gtest_polluting")));
  const RunOutcome run = run_cordon(workspace, {".", "--state-dir", "kept state"}, environment);
  CHECK(run["All/Many.Case/7"].verdict == "failed assertion");
  CHECK(contains(run["All/Many.Case/7"]["notes"], "passes alone"));
  CHECK(run["All/Many.Case/9"]["notes"] == "");
  const std::size_t start = run.out.find("cordon bisect ");
  REQUIRE(start != std::string::npos);
  const std::string advice = run.out.substr(start + 7, run.out.find('\n', start) - start - 7);
  const Finished found = workspace.execute({"sh", "-c", "\"$0\" " + advice, cordon_path()}, environment);
  CHECK(contains(found.out, "    All/Many.Case/3\n"));
}

TEST_CASE("bisect finds cases that are needed together, past one that crashes, without a history") {
  const Words environment{"POLLUTERS=3 40", "VICTIM=70", "CRASHER=20"};
  CHECK(bisect(Workspace(), {"All/Many.Case/70", subject("gtest_polluting")}, environment).first ==
        "    All/Many.Case/3\n    All/Many.Case/40\n");
}

TEST_CASE("bisect repeats the stored shuffle") {
  const Workspace workspace;
  const Words environment{"POLLUTERS=900", "VICTIM=0"};
  const auto breaks = [&](int seed) {
    const Words options{"--isolate", "program", "--shuffle=" + std::to_string(seed)};
    return run_cordon(workspace, Words{subject("gtest_polluting")} + options, environment).status == 1;
  };
  for (int seed = 1; !breaks(seed); ++seed) REQUIRE(seed < 30);
  CHECK(bisect(workspace, {"All/Many.Case/0"}, environment).first == "    All/Many.Case/900\n");
}

TEST_CASE("bisect says when no earlier case is to blame") {
  const Workspace workspace;
  const auto finding = [&](const Words& environment) {
    const Finished run = verb(workspace, {"bisect", "All/Many.Case/9", subject("gtest_polluting")}, environment);
    CHECK(run.status == 1);
    return run.out;
  };
  CHECK(contains(finding({"CRASHER=9"}), "goes wrong alone"));
  CHECK(contains(finding({}), "passes after the 9 cases before it too"));
  CHECK(verb(workspace, {"bisect", "plain_crash", subject("plain_crash")}).status == 2);
}

}  // namespace
}  // namespace cordon::testing
