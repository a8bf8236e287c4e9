#include "frameworks/framework.hpp"
#include "support/recording_log.hpp"
#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

RunOutcome run_printing(const std::string& settings, const std::string& text, const std::string& then = "") {
  const Workspace workspace;
  workspace.write("text", text);
  workspace.script("prints", "cat text\n" + then);
  workspace.write("cordon.toml", "[[program]]\npath = 'prints'\n" + settings);
  return run_cordon(workspace, {});
}

const std::string patterns = R"([program.console]
start = '^test (\w+) \.\.\.'
pass = 'good$'
fail = 'BAD'
skip = 'later$'
done = '^finished'
)";

TEST_CASE("patterns mark each case, on either stream") {
  const RunOutcome run = run_printing(patterns, "test a ... \x1b[32mgood\x1b[0m\r\ntest b ...\nchatter\n",
                                      "echo BAD sum >&2; echo test c ... later; echo finished; exit 1");
  CHECK(run.verdicts() == Verdicts{{"a", "passed"}, {"b", "failed assertion"}, {"c", "skipped"}});
  CHECK(run["b"].message == "BAD sum");
  CHECK(contains(run["b"].out, "chatter"));
}

TEST_CASE("printed passes cannot outweigh how the program ended") {
  const std::string first = "test a ... good\n";
  CHECK(run_printing(patterns, first)["prints"].verdict == "unresolved no-done");
  CHECK(run_printing(patterns, first + "test b ...", "kill -SEGV $$").verdicts() ==
        Verdicts{{"a", "passed"}, {"b", "unresolved crash"}});
  CHECK(run_printing(patterns, first + "finished\n", "exit 2")["a"].verdict == "failed exit-code");
  CHECK(run_printing(patterns, "test b ...\n" + first + "finished\n")["b"].verdict == "unresolved protocol");
  CHECK(run_printing(patterns, first + "BAD after all\nfinished\n")["a"].verdict == "failed assertion");
  CHECK(run_printing(patterns, "finished\n")["prints"].verdict == "unresolved protocol");
}

TEST_CASE("results alone, or starts alone, can name the cases") {
  const std::string results = R"(console = {pass = '^PASS (.*)', fail = '^FAIL (.*)'})";
  CHECK(run_printing(results, "PASS a\nFAIL b\nPASS a\n").verdicts() ==
        Verdicts{{"a", "passed"}, {"b", "failed assertion"}, {"a #2", "passed"}});
  const std::string starts = R"(console = {start = '^== (.*)'})";
  CHECK(run_printing(starts, "== a\n== b\n", "kill -ABRT $$").verdicts() ==
        Verdicts{{"a", "passed"}, {"b", "unresolved crash"}});
  CHECK(run_printing("console = {done = 'x'}", "").status == 2);
}

TEST_CASE("Unity's lines") {
  const std::string unity = "framework = 'unity'";
  const std::string lines =
      "t.c:5:adds:PASS\nt.c:9:divides:FAIL: Expected 2 Was 3\nt.c:12:waits:IGNORE: later\nTEST(Group, Name) PASS\n";
  const RunOutcome run =
      run_printing(unity, lines + "\n-----------------------\n4 Tests 1 Failures 1 Ignored \nFAIL\n", "exit 1");
  check_verdicts(
      run,
      {{"adds", "passed"}, {"divides", "failed assertion"}, {"waits", "skipped"}, {"TEST(Group, Name)", "passed"}});
  CHECK(contains(run["divides"].message, "t.c:9"));
  CHECK(run_printing(unity, "t.c:5:adds:PASS\n")["prints"].verdict == "unresolved no-done");
  CHECK(run_printing(unity, "..\n2 Tests 0 Failures 0 Ignored\n").status == 0);
  CHECK(run_printing(unity, "..\n2 Tests 1 Failures 0 Ignored\n").status == 1);
}

TEST_CASE("Unity's count must agree with its lines") {
  const std::string unity = "framework = 'unity'";
  const std::string group = "t.c:5:adds:PASS\n1 Tests 0 Failures 0 Ignored\n";
  CHECK(run_printing(unity, group + group).status == 0);
  CHECK(run_printing(unity, "t.c:5:adds:PASS\n2 Tests 0 Failures 0 Ignored\n")["prints"].verdict ==
        "unresolved protocol");
  CHECK(run_printing(unity, "0 Tests 0 Failures 0 Ignored\n")["prints"].verdict == "skipped");
}

TEST_CASE("damaged console text passes no case whose line says otherwise") {
  const Workspace workspace;
  const std::string text = workspace.execute({"sh", "-c", "\"$0\" mixed 2>&1", subject("cmocka_cases")}).out;
  const Run run{.supervision = {.output_limit = 1000}};
  const ProgramImage image("");
  const Environment environment = Environment::of_this_process();
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    RecordingLog log(1);
    const auto reader = framework_named("cmocka")->read({run.program, image, environment}, run, log);
    in_pieces(mangled(text, random), random, [&](std::string_view piece) { reader->on_output(Stream::out, piece); });
    ProcessEnded end;
    reader->finish("", end);
    for (const RecordedCase& one : log.cases) REQUIRE_FALSE((one.name == "differs" && one.passed()));
  }
}

}  // namespace
}  // namespace cordon::testing
