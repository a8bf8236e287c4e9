// --shard and cordon merge.
#include "sources/shard.hpp"

#include <nlohmann/json.hpp>
#include <random>

#include "support/runs.hpp"

namespace cordon::testing {
namespace {

std::vector<std::uint32_t> owners_of(const Words& names, std::uint32_t count, const std::vector<Timing>& timings) {
  std::vector<std::uint32_t> owners(names.size());
  std::set<std::string> splits;
  for (std::uint32_t index = 1; index <= count; ++index) {
    std::vector<Entry> entries{{.suite = "suite", .name = "suite"}};
    Shard shard(index, count, entries, timings);
    for (std::size_t place = 0; place < names.size(); ++place) {
      if (shard.takes(0, names[place], {})) REQUIRE(std::exchange(owners[place], index) == 0);
    }
    splits.insert(shard.split());
  }
  REQUIRE(std::ranges::count(owners, 0U) == 0);
  REQUIRE(splits.size() == 1);
  return owners;
}

TEST_CASE("shards by name are complete, disjoint and even, and a new case moves no other") {
  const auto count = GENERATE(1U, 2U, 4U, 7U);
  const std::vector<std::uint32_t> owners = owners_of(numbered_names(2000), count, {});
  for (std::uint32_t index = 1; index <= count; ++index) CHECK(std::ranges::count(owners, index) > 1700 / count);
  const std::vector<std::uint32_t> more = owners_of(Words{"new"} + numbered_names(2000), count, {});
  CHECK(std::vector(more.begin() + 1, more.end()) == owners);
}

TEST_CASE("four shards of a skewed suite get within 10% of the same time") {
  std::mt19937 random(GENERATE(range(0U, 20U)));
  const Words names = numbered_names(200);
  std::vector<Timing> timings;
  for (const std::string& name : names)
    timings.push_back({"suite", name, Duration(std::chrono::seconds(60)) / (timings.size() + 1)});
  const std::vector<Timing> in_order = timings;
  std::shuffle(timings.begin(), timings.end(), random);
  const std::vector<std::uint32_t> owners = owners_of(names + Words{"untimed"}, 4, timings);
  std::array<Duration, 4> loads{};
  for (std::size_t place = 0; place < names.size(); ++place) loads.at(owners[place] - 1) += in_order[place].length;
  CHECK(std::ranges::max(loads) < std::ranges::min(loads) * 11 / 10);
  CHECK(owners == owners_of(names + Words{"untimed"}, 4, in_order));
}

Words run_shards(const Workspace& workspace, int count, const Words& arguments, const std::string& stem = "s") {
  Words files;
  for (int index = 1; index <= count; ++index) {
    files.push_back(fmt::format("{}{}.json", stem, index));
    const Finished run = verb(
        workspace, Words{"run", "--shard", fmt::format("{}/{}", index, count), "--json", files.back()} + arguments);
    INFO(run.err);
    REQUIRE(run.status <= 1);
  }
  return files;
}

TEST_CASE("merged shards give the report of one run, and fixtures stay with their users") {
  const Workspace workspace;
  const std::string program =
      scripted(workspace, numbered_names(12) + Words{"DISABLED_x"}, "echo $1 >>log; [ $1 != 5 ]");
  write_tree(workspace, fmt::format(R"(
    sh(up "touch $TMPDIR/made; echo up >>log" FIXTURES_SETUP f)
    foreach(user a b c d)
      sh(${{user}} "test -e $TMPDIR/made" FIXTURES_REQUIRED f)
      sh(free_${{user}} "echo ${{user}} >>log")
    endforeach()
    sh(first "echo $PPID >first")
    sh(second "rm first" DEPENDS first)
    sh(off false DISABLED ON)
    sh(left_out false)
    add_test(cases {})
    add_test(crash {}))",
                                    program, subject("plain_crash")));
  const std::string points =
      workspace.script("points.t", "echo points >>log; echo 1..2; echo ok 1 - x; echo not ok 2 - y");
  const Words arguments{".",           points,           "-j2", "--no-rerun-alone",
                        "--retries=1", "--isolate=case", "-k",  "not (suite:left_out or S.c1)"};
  const auto sorted_log = [&] {
    Words log = lines_in(workspace.read("log"));
    workspace.write("log", "");
    std::ranges::sort(log);
    return log;
  };
  const Finished whole_run = verb(workspace, Words{"run", "--json", "whole.json"} + arguments);
  workspace.write("report.json", workspace.read("whole.json"));
  const RunOutcome whole = outcome_of(workspace, whole_run);
  const Words whole_log = sorted_log();
  const Words timings = GENERATE(Words{}, Words{"--timings", "whole.json"});
  Words files = run_shards(workspace, 3, arguments + timings);
  std::ranges::reverse(files);
  CHECK(sorted_log() == whole_log);
  const RunOutcome merged =
      reported_by(workspace, Words{"merge", "--junit", "m.xml", "--html", "m.html", "--trace", "m.trace"} + files);
  CHECK(difference_of(merged, whole) == "");
  CHECK(merged["crash"].has_frame("main"));
  CHECK(workspace.execute({"xmllint", "--noout", "m.xml"}).status == 0);
  CHECK(reported_by(workspace, {"run", ".", points, "--failed"}).verdicts().contains("S.c5"));
}

TEST_CASE("merge keeps variants apart, and refuses what is missing, repeated or no report") {
  const Workspace workspace;
  const std::string program = scripted(workspace, {"only"}, "true");
  const Words good = run_shards(workspace, 2, {program, "--variant", "good"}, "g");
  workspace.script("case.sh", "false");
  const Words bad = run_shards(workspace, 2, {program, "--variant", "bad"}, "b");
  CHECK(verb(workspace, Words{"merge"} + good).status == 0);
  const RunOutcome both = reported_by(workspace, Words{"merge"} + good + bad);
  CHECK(both.status == 1);
  REQUIRE(both.suites.size() == 2);
  CHECK((both.suites[0].name.ends_with(" [bad]") && both.suites[0].status == "failed"));
  CHECK((both.suites[1].name.ends_with(" [good]") && both.suites[1].status == "passed"));

  verb(workspace, Words{"merge", "--json", "both.json"} + good + bad);
  run_shards(workspace, 3, {program, "--variant", "good"}, "t");
  workspace.write("cut.json", workspace.read("g1.json").substr(0, 50));
  workspace.write("deep.json", std::string(100'000, '[') + std::string(100'000, ']'));
  workspace.write("odd.json", R"({"format":1,"suites":[{"name":"s","cases":[{"name":"c","status":"fine"}]}]})");
  workspace.write("saved.json", "\xef\xbb\xbf\r\n" + workspace.read("g2.json") + "\r\n");
  CHECK(verb(workspace, {"merge", "g1.json", "saved.json"}).status == 0);
  for (const auto& [files, complaint] :
       std::map<Words, std::string>{{{"g1.json", "g2.json", "b2.json"}, "shard 1/2 of the variant bad is missing"},
                                    {{"g1.json", "g2.json", "g1.json"}, "shard 1/2 of the variant good is repeated"},
                                    {{"g1.json", "t2.json"}, "one of 3"},
                                    {{"g1.json", "absent.json"}, "cannot read absent.json"},
                                    {{"both.json", "g1.json", "g2.json"}, "[good] is repeated"},
                                    {{"cut.json"}, "cut.json is not a JSON report"},
                                    {{"deep.json"}, "deep.json is not a JSON report"},
                                    {{"odd.json"}, "'fine' is no status"}}) {
    const Finished refused = verb(workspace, Words{"merge"} + files);
    CHECK(refused.status == 2);
    INFO(refused.err);
    CHECK(contains(refused.err, complaint));
  }
}

TEST_CASE("merge refuses a report with a null item, or without a key that it needs") {
  const Workspace workspace;
  const auto whole = nlohmann::json::parse(R"({
    "format": 1, "shard": {"index": 1, "count": 1, "builds": [{}]}, "buckets": [{}],
    "suites": [{"name": "s", "cases": [{"name": "c", "status": "passed", "attempts": [{"status": "passed"}],
                                        "stacks": [{"frames": [{}]}], "leaked": [{}], "stages": [{}]}]}]})");
  const auto status_after = [&](const nlohmann::json& change) {
    workspace.write("part.json", whole.patch(nlohmann::json::array({change})).dump());
    return verb(workspace, {"merge", "part.json"}).status;
  };
  const std::string one = "/suites/0/cases/0";
  REQUIRE(status_after({{"op", "replace"}, {"path", one + "/name"}, {"value", "harmless"}}) == 0);
  CHECK(status_after({{"op", "replace"}, {"path", one + "/status"}, {"value", ""}}) == 2);
  for (const std::string& item :
       Words{"/shard", "/shard/builds/0", "/buckets/0", "/suites/0", one, one + "/attempts/0", one + "/stacks/0",
             one + "/stacks/0/frames/0", one + "/leaked/0", one + "/stages/0"}) {
    INFO(item);
    CHECK(status_after({{"op", "replace"}, {"path", item}, {"value", nullptr}}) == 2);
  }
  for (const std::string& key : Words{"/format", "/shard/index", "/shard/count", "/suites", "/suites/0/name",
                                      "/suites/0/cases", one + "/name", one + "/status", one + "/attempts/0/status"}) {
    INFO(key);
    CHECK(status_after({{"op", "remove"}, {"path", key}}) == 2);
  }
}

TEST_CASE("cases that fall between shards never look green") {
  const Workspace workspace;
  const std::string program = scripted(workspace, numbered_names(20));
  SECTION("the shards saw different tests") {
    run_shards(workspace, 2, {program}, "old");
    scripted(workspace, numbered_names(21));
    run_shards(workspace, 2, {program}, "new");
    const Finished merged = verb(workspace, {"merge", "old1.json", "new2.json"});
    CHECK(merged.status == 1);
    CHECK(contains(merged.out, "did not split the same cases"));
  }
  SECTION("a program is missing") {
    write_tree(workspace, "add_test(gone ./gone)");
    for (const char* const shard : {"1/2", "2/2"})
      CHECK(verb(workspace, {"run", "--isolate=case", "--shard", shard}).status == 1);
    check_verdicts(reported_by(workspace, Words{"merge"} + run_shards(workspace, 2, {"--isolate=case"})),
                   {{"gone", "unresolved spawn"}});
  }
  SECTION("no case is selected") {
    write_tree(workspace, "sh(a true)");
    CHECK(verb(workspace, Words{"merge"} + run_shards(workspace, 2, {"-R", "b", "--no-tests", "ignore"})).status == 0);
    for (const char* const shard : {"1", "2"})
      verb(workspace, {"run", "-k", "b", "--shard", fmt::format("{}/2", shard), "--json", shard});
    CHECK(verb(workspace, {"merge", "1", "2"}).status == 3);
  }
  SECTION("a shard has no executor") {
    for (const char* const shard : {"1/2", "2/2"}) {
      CHECK(verb(workspace, {"run", program, "--shard", shard, "--launcher", "./absent"}).status == 1);
      CHECK(reported_by(workspace, {"resume", "--here"}).verdicts().size() > 3);
    }
  }
  SECTION("the shard is none") {
    for (const char* const shard : {"0/2", "3/2", "1", "1/0", "a/b", "1/2/3"})
      CHECK(verb(workspace, {"run", program, "--shard", shard}).status == 2);
  }
}

}  // namespace
}  // namespace cordon::testing
