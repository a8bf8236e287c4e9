#include "frameworks/tap/reader.hpp"
#include "support/catch.hpp"
#include "support/cordon.hpp"
#include "support/recording_log.hpp"

namespace cordon::testing {
namespace {

RunOutcome run_tap(const std::string& stream, const std::string& then = "", const Words& options = {}) {
  const Workspace workspace;
  workspace.write("stream", stream);
  Words arguments = options;
  arguments.push_back(workspace.script("file.t", "cat stream\n" + then));
  return run_cordon(workspace, arguments);
}

const std::string nested = R"(TAP version 14
1..3
# Subtest: outer
    1..2
    # Subtest: middle
        ok 1 - deep
        1..1
    ok 1 - middle
    not ok 2 - shallow
      ---
      got: 3
      ...
ok 1 - outer
    not ok 1 - known
    1..1
not ok 2 - later # TODO rewrite
# Subtest: short
    1..2
    ok 1
ok 3
)";

TEST_CASE("each point is a case") {
  const RunOutcome run = run_tap(
      "\xef\xbb\xbfok 1 - adds\r\n\r\nokay then\nnot ok 2 divides\n  ---\n  text: |\n    ok 9 - no point\n  ...\n"
      "# at sums.t line 7\nok 3 - prints # Skipped: no printer\nnot ok 4 - rounds # todo later\nok - see issue \\# "
      "skip\n"
      "not ok 6 - lies # SKIP\nok 7 - adds\nok\n1..8");
  CHECK(run.verdicts() == Verdicts{{"adds", "passed"},
                                   {"divides", "failed assertion"},
                                   {"prints", "skipped"},
                                   {"rounds", "passed"},
                                   {"see issue # skip", "passed"},
                                   {"lies", "failed assertion"},
                                   {"adds #2", "passed"},
                                   {"point 8", "passed"}});
  CHECK(contains(run["divides"].message, "ok 9 - no point"));
  CHECK(contains(run["divides"].message, "sums.t line 7"));
  CHECK(run["prints"].message == "no printer");
}

TEST_CASE("a subtest's points are cases, and its plan binds the point that closes it") {
  const RunOutcome run = run_tap(nested);
  CHECK(run.verdicts() == Verdicts{{"outer", "passed"},
                                   {"outer/middle", "passed"},
                                   {"outer/middle/deep", "passed"},
                                   {"outer/shallow", "failed assertion"},
                                   {"later", "passed"},
                                   {"later/known", "passed"},
                                   {"short", "unresolved protocol"},
                                   {"short/point 1", "passed"}});
  CHECK(contains(run["outer/shallow"].message, "got: 3"));
}

TEST_CASE("a stream that disagrees with its plan is never a pass") {
  const std::string stream =
      GENERATE("", "ok 1\n", "1..1\nok 1\nok 2\n", "1..2\nok 1\nok 1\n", "1..2\nok 1\nok 3\n", "ok 1\n1..2\nok 2\n",
               "1..1\nok 1\n1..1\n", "1..1\nok 1\nBail out!\n", "1..0\nok 1\n", "1..1\nok 1\n  Bail out!\n",
               "1..1\nok 1\n# Subtest: s\n    1..2\n    ok 1\n");
  CAPTURE(stream);
  const RunOutcome run = run_tap(stream);
  CHECK(run.status == 1);
  CHECK(run["file.t"].verdict == "unresolved protocol");
}

TEST_CASE("a program that stops short leaves the next point unresolved and the rest blocked") {
  const auto [ending, cause] =
      GENERATE(table<std::string, std::string>({{"exit 0", "protocol"},
                                                {"echo 'Bail out! no disk'; echo ok 2; echo ok 3", "protocol"},
                                                {"kill -SEGV $$", "crash"}}));
  const RunOutcome run = run_tap("1..3\nok 1\n", "echo last words >&2\n" + ending);
  CHECK(run.verdicts() ==
        Verdicts{{"point 1", "passed"}, {"point 2", "unresolved " + cause}, {"point 3", "blocked " + cause}});
  CHECK(run["point 2"].err == "last words\n");
}

TEST_CASE("the file speaks where no point does") {
  CHECK(run_tap("1..0 # SKIP no network\n")["file.t"].message == "no network");
  CHECK(run_tap("", "exit 77").verdicts() == Verdicts{{"file.t", "skipped"}});
  CHECK(run_tap("1..1\nok 1\n", "exit 3").verdicts() == Verdicts{{"point 1", "failed exit-code"}});
  CHECK(run_tap("1..1\nok 1\n", "kill -ABRT $$").verdicts() ==
        Verdicts{{"point 1", "passed"}, {"file.t", "unresolved crash"}});
  CHECK(run_tap("1..99999999999999999999999\n").suites.at(0).cases.size() == 10'000);
}

TEST_CASE("a filter chooses among points, but cannot hide a broken stream") {
  CHECK(run_tap("1..2\nok 1 - a\nnot ok 2 - b\n", "", {"-k", "a"}).verdicts() == Verdicts{{"a", "passed"}});
  CHECK(run_tap("1..2\nok 1 - a\n", "", {"-k", "a"}).status == 1);
  CHECK(run_tap("1..2\nok 1 - a\nok 2 - b\n", "exit 3", {"-k", "a"})["b"].verdict == "failed exit-code");
}

TEST_CASE("a cut stream is never whole, and a damaged one is read to its end") {
  std::mt19937 random(1);
  const Run run{.supervision = {.output_limit = 1000}};
  const auto read = [&](std::string_view text) {
    RecordingLog log(1);
    const auto reader = tap::read_points(run, log);
    in_pieces(text, random, [&](std::string_view piece) { reader->on_output(Stream::out, piece); });
    ProcessEnded end;
    reader->finish("", end);
    return end;
  };
  for (std::size_t size = 0; size < nested.rfind("ok 3"); ++size)
    REQUIRE(read(nested.substr(0, size)).ending == Ending::garbled);
  for (int round = 0; round < 3000; ++round) {
    const ProcessEnded end = read(mangled(nested, random));
    REQUIRE((end.ending == Ending::garbled) == (end.progress == Progress::before_done));
  }
}

}  // namespace
}  // namespace cordon::testing
