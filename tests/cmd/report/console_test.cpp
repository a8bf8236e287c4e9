#include "report/console.hpp"

#include <fmt/format.h>
#include <pty.h>
#include <termios.h>

#include <algorithm>
#include <fstream>

#include "base/github_commands.hpp"
#include "base/text.hpp"
#include "made_up.hpp"
#include "report/github_annotations.hpp"
#include "report/stack_text.hpp"
#include "support/catch.hpp"
#include "support/cordon.hpp"

namespace cordon {
namespace {

std::string piped(const RunResult& run, bool verbose = false) {
  const Descriptor file = make_memory_file("console");
  const auto console = make_console(file.get(), {.verbose = verbose});
  replay(run, [&](const Event& event) { console->observe(event, 1s); });
  return contents(file);
}

TEST_CASE("the slowest cases are named by their longest attempt") {
  CaseResult retried = flaky_case();
  retried.attempts[0].duration = 3s;
  CaseResult slow = case_of("Slow", Status::passed);
  slow.attempts[0].duration = 2s;
  const Descriptor file = make_memory_file("console");
  const auto console = make_console(file.get(), {.quiet = true, .slowest = 2});
  const RunResult run = run_of({case_of("Quick", Status::passed), slow, retried});
  console->observe(event::RunFinished{run}, 5s);
  const std::string text = contents(file);
  CAPTURE(text);
  CHECK(text.starts_with("Slowest:\n       3.0 s"));
  CHECK(text.find("  Flaky\n       2.0 s") < text.find("  Slow\n\n"));
  CHECK(has(text, "  Slow\n\n"));
  CHECK_FALSE(has(text, "Quick"));
}

class Terminal {
 public:
  explicit Terminal(unsigned short columns, const char* term = "xterm", const char* no_color = "") {
    setenv("TERM", term, 1);
    setenv("NO_COLOR", no_color, 1);
    termios raw{};
    cfmakeraw(&raw);
    const winsize size{24, columns, 0, 0};
    int reader = -1;
    int writer = -1;
    checked("opening a terminal", [&] { return openpty(&reader, &writer, nullptr, &raw, &size); });
    reader_ = Descriptor(reader);
    writer_ = Descriptor(writer);
    console_ = make_console(writer, {});
  }

  // What the event writes. A terminal delivers late, so a marker is sent behind it.
  std::string show(const Event& event, Duration now = 2s) {
    console_->observe(event, now);
    write_all(writer_.get(), "\a");
    std::string text;
    for (char byte = 0; read(reader_.get(), &byte, 1) == 1 && byte != '\a';) text += byte;
    return text;
  }

 private:
  Descriptor reader_;
  Descriptor writer_;
  std::unique_ptr<Observer> console_;
};

TEST_CASE("printable escapes what could drive a terminal, and nothing else") {
  CHECK(printable(hostile) == hostile_shown);
  CHECK(printable("café 日本 \\ a\tb\r\n") == R"(café 日本 \ a\tb\r\n)");
  CHECK(printable("\xc0\xaf\xed\xa0\x80\xf4\x90\x80\x80\xe2\x82") == R"(\xc0\xaf\xed\xa0\x80\xf4\x90\x80\x80\xe2\x82)");
  CHECK(printable_block("a\tb\r\nc\r") == "a\tb\nc\\r");
  CHECK(fitted("日本語日本語", 8) == "日本...");
}

TEST_CASE("a crash reads as verdict, place, evidence and next step") {
  const WorkingFolder folder;
  std::ofstream("parser.cpp") << "char peek() {\r\n  return *cursor_;\x1b\r\n}\r\n";
  const std::string source = folder.path() / "parser.cpp";
  CaseResult crash = case_of("Parser.Empty", Status::unresolved, Cause::crash, "SIGSEGV at address 0x0");
  Attempt& attempt = crash.attempts.front();
  attempt.verdict.stage = Stage::test;
  attempt.launch = Launch{Route::fork_before_main, "no symbol"};
  attempt.out = "reading\n";
  attempt.stacks.edit().push_back({"thread 7 (crashed)",
                                   {{"strlen", "", 0, "/lib/libc.so.6"},
                                    {"peek(testing::Message&)", source, 2},
                                    {"parse()", source, 3, "", 0, false, 2, 5000},
                                    {"", "", 0, "/opt/libz.so", 0x1f0},
                                    {"void testing::internal::Handle<testing::Test, void>(testing::Test*)"},
                                    {"main"}}});
  const RunResult run = run_of({case_of("Fine", Status::passed), crash});
  CHECK(piped(run) == R"(PASSED      suite  Fine   4 ms
UNRESOLVED  suite  Parser.Empty   crashed in test: SIGSEGV at address 0x0   4 ms
    peek(testing::Message&)  parser.cpp:2
        2 |   return *cursor_;\x1b
    parse()                  parser.cpp:3
    (the 2 frames above occur 5,000 times in a row)
    ??                       libz.so+0x1f0
    (3 framework and libc frames hidden; --verbose shows them)
    stdout:
      | reading

1 passed, 1 unresolved in 1.1 s
)");
  const std::string verbose = piped(run, true);
  CHECK(has(verbose, "strlen"));
  CHECK(has(verbose, "launch: fork-before-main (no symbol)"));
}

TEST_CASE("stacks keep a frame at least, and merge threads that are alike") {
  const Stack waiting{"thread 2", {{"pause", "", 0, "/lib/libc.so.6", 16}}};
  const std::vector<Stack> stacks{
      {"thread 1", {{"testing::Own_Case_Test::TestBody()", "a.cpp", 1}, {"_start"}}}, waiting, waiting, waiting};
  CHECK(console_stacks(stacks, "", false) == R"(  thread 1:
    testing::Own_Case_Test::TestBody()  a.cpp:1
  thread 2 and 2 more with the same stack:
    pause  libc.so.6+0x10
    (1 framework and libc frame hidden; --verbose shows it)
)");
}

TEST_CASE("hostile bytes reach the console only as escapes") {
  RunResult run = run_of({hostile_case(), hostile_case()}, hostile);
  run.notices = {hostile};
  const std::string text = piped(run, GENERATE(false, true));
  CHECK(has(text, hostile_shown));
  CHECK(std::all_of(text.begin(), text.end(), [](char byte) { return byte == '\n' || (byte >= ' ' && byte <= '~'); }));
}

TEST_CASE("long output and unstarted cases do not flood the console") {
  std::vector<CaseResult> cases(2000, case_of("Later", Status::blocked, Cause::crash, "its process died"));
  cases.push_back(case_of("Loud", Status::failed, Cause::exit_code));
  cases.back().attempts.front().err = std::string(5000, '\n') + std::string(100'000, 'x');
  const std::string text = piped(run_of(cases));
  CHECK(text.size() < 3000);
  CHECK(has(text, "stderr, last 20 of 5,001 lines"));
  CHECK(has(text, "Not named above: 1,990 blocked."));
  CHECK(has(text, "Did not pass:\n  FAILED      suite  Loud"));
  CHECK(text.ends_with("\n1 failed, 2,000 blocked in 1.1 s\n"));
}

TEST_CASE("the end of a run says when it was empty or cancelled") {
  CHECK(piped({}) == "No case was selected.\n0 cases in <1 ms\n");
  RunResult run = run_of({case_of("A", Status::not_run)});
  run.signal = 2;
  CHECK(has(piped(run), "cancelled by signal 2"));
}

TEST_CASE("a terminal's bar fits, is redrawn on ticks only, and is cleared") {
  Terminal terminal(50);
  const RunResult run = run_of({case_of("Quick", Status::passed)});
  terminal.show(event::CasesFound{"suite", "gtest", 4});
  CHECK(terminal.show(event::CaseFinished{"suite", run.suites[0].cases[0]}).empty());
  terminal.show(event::CaseStarted{0, "suite", "A.name.that.is.far.too.long.for.the.terminal"});
  const std::string bar = terminal.show(event::Tick{});
  CHECK(bar == "[=      ] 1/4  6 s left  A.name.that.is.far.to...");
  CHECK(terminal.show(event::Tick{}).empty());
  terminal.show(event::Notice{"hello"});
  CHECK(terminal.show(event::Tick{}) == "\r\x1b[Knote: hello\n" + bar);
  CHECK(terminal.show(event::Suspending{}) == "\r\x1b[K");
  CHECK(terminal.show(event::Tick{}) == bar);
  CHECK(terminal.show(event::RunFinished{run}) == "\r\x1b[K\x1b[32m1 passed in 1.1 s\x1b[0m\n");
}

TEST_CASE("a terminal shows flaky and leaking passes, without colour under NO_COLOR") {
  Terminal terminal(80, "xterm", "1");
  CaseResult leaky = case_of("Leaky", Status::passed);
  leaky.attempts.front().leaked = {{42, "sleep 60"}};
  terminal.show(event::CaseFinished{"suite", leaky});
  terminal.show(event::CaseFinished{"suite", flaky_case()});
  CHECK(terminal.show(event::Suspending{}) == R"(PASSED      suite  Leaky   4 ms
    leaked process 42, killed: sleep 60
FLAKY       suite  Flaky   passed on attempt 2   4 ms
    attempt 1 failed: assertion
    a.cpp:3: too early

)");
}

TEST_CASE("plain lines name a slow case once, and the running cases each minute") {
  Terminal plain(80, "dumb");
  plain.show(event::CasesFound{"suite", "gtest", 1});
  plain.show(event::CaseStarted{0, "suite", "Hang"}, 0s);
  CHECK(plain.show(event::Tick{}, 59s).empty());
  CHECK(plain.show(event::Tick{}, 60s) ==
        "SLOW        suite  Hang   still running after 1 min 0 s\n"
        "0 of 1 done after 1 min 0 s; running: Hang (1 min 0 s)\n");
  CHECK(plain.show(event::Tick{}, 119s).empty());
  CHECK(plain.show(event::Tick{}, 120s) == "0 of 1 done after 2 min 0 s; running: Hang (2 min 0 s)\n");
}

TEST_CASE("live output comes in whole lines of bounded length") {
  const Descriptor file = make_memory_file("console");
  const auto console = make_console(file.get(), {});
  const std::string endless(5000, 'x');
  const std::vector<Event> events{event::CaseStarted{0, "suite", "A"},
                                  event::CaseStarted{1, "suite", "B"},
                                  event::CaseOutput{0, Stream::out, "caf\xc3"},
                                  event::CaseOutput{1, Stream::out, "\x1b[2J\n"},
                                  event::CaseOutput{0, Stream::err, "other\r\n"},
                                  event::CaseOutput{0, Stream::out, "\xa9\nrest"},
                                  event::SlotIdle{0},
                                  event::CaseOutput{1, Stream::out, endless},
                                  event::Tick{}};
  for (const Event& event : events) console->observe(event, 0s);
  CHECK(contents(file) == "B | \\x1b[2J\nA | other\nA | café\nA | rest\nB | " + endless.substr(0, 4096) + '\n');
}

CaseResult failure(std::string name, std::string message) {
  return case_of(std::move(name), Status::failed, Cause::assertion, std::move(message));
}

// Up to the title.
std::string place_annotated(const CaseResult& result, const std::filesystem::path& workspace = "/w") {
  const std::string text = annotations_of(run_of({result}), workspace);
  return text.substr(0, text.find("title="));
}

TEST_CASE("An annotation stands at the failure, else the user's innermost frame, else the declaration") {
  CaseResult result = failure("A", "/usr/include/check.h:9: no\n/w/tests/a.cpp:12: Failure\n/w/b.cpp:1: later");
  result.file = "/w/build/../tests/a.cpp";
  result.line = 10;
  Attempt& attempt = result.attempts.front();
  attempt.stacks = {{"thread 1",
                     {{"testing::Fail()", "/w/gtest/gtest.cc", 5},
                      {"stripped()"},
                      {"inflate()", "/zlib/inflate.c", 3},
                      {"peek()", "/w/src/parser.cpp", 88}}}};
  CHECK(place_annotated(result) == "::error file=tests/a.cpp,line=12,");
  attempt.verdict.cause = Cause::crash;
  CHECK(place_annotated(result) == "::error file=src/parser.cpp,line=88,");
  attempt.verdict = {Status::failed, Cause::exception, Stage::test, "unknown file: Failure"};
  CHECK(place_annotated(result, "/w/") == "::error file=src/parser.cpp,line=88,");
  attempt.stacks = {};
  CHECK(place_annotated(result) == "::error file=tests/a.cpp,line=10,");
  result.quarantine = "";
  CHECK(place_annotated(result, "/elsewhere") == "::warning ");
}

TEST_CASE("A relative path is annotated when it names a file in the workspace") {
  const testing::Workspace workspace;
  workspace.write("only here/a.c", "");
  CHECK(place_annotated(failure("A", "../only here/a.c:7: no"), workspace.path()) ==
        "::error file=only here/a.c,line=7,");
  CHECK(place_annotated(failure("A", "at 12:30: no"), workspace.path()) == "::error ");
}

TEST_CASE("Annotations are escaped") {
  CHECK(annotations_of(run_of({failure("a::b,\n%0A", "/w/a,b.c:1: 5%\r\n::stop-commands::x\r\xff")}), "/w") ==
        R"(::error file=a%2Cb.c,line=1,title=a%3A%3Ab%2C\n%250A (suite)::failed (assertion)%0A/w/a,b.c:1: 5%25%0A)"
        R"(\x3a:stop-commands::x\r\xff)"
        "\n");
}

TEST_CASE("Annotations share a line, and stop at ten of a level") {
  std::vector cases{case_of("P", Status::passed), case_of("B", Status::blocked), flaky_case()};
  CHECK(annotations_of(run_of(cases), "/w").empty());
  for (int index = 0; index < 120; ++index) {
    cases.push_back(
        failure(fmt::format("C{}", index), fmt::format("/w/a.c:{}: {}", 1 + (index % 12), std::string(9000, 'x'))));
  }
  cases.back().quarantine = "slow disk";
  const std::string text = annotations_of(run_of(cases), "/w");
  const std::vector<std::string_view> lines = lines_of(text);
  REQUIRE(lines.size() == 12);
  CHECK(lines[0].ends_with("x...%0AAlso here: C12, C24, C36, C48, C60 and 4 more"));
  CHECK(lines[0].size() < 4096);
  CHECK(
      lines[10].starts_with("::warning file=a.c,line=12,title=C119 (suite)::failed (assertion), in quarantine: slow"));
  CHECK(lines[11] == "::notice title=cordon::19 more cases went wrong; see the log");
}

TEST_CASE("Only what the runner would obey is escaped") {
  CHECK(without_commands("::a::\n \t::b::\r\u00a0\u3000:::c\nx ###[d] std::e #[f]\n", text_escapes) ==
        "\\x3a:a::\n \t\\x3a:b::\r\u00a0\u3000\\x3a::c\nx ###\\x5bd] std::e #[f]\n");
}

TEST_CASE("On GitHub Actions, the only workflow command is cordon's own, on the console") {
  const std::string report = GENERATE("", "--json", "--junit", "--html", "--trace", "--events");
  CAPTURE(report);
  const testing::Workspace workspace;
  workspace.script("::group::##[group]", "printf 'a\\n::warning::b\\n##[warning]c\\n'; exit 1");
  testing::Words command{testing::cordon_path(), "run", "--live", "./::group::##[group]"};
  if (!report.empty()) command.insert(command.end(), {report, "-"});
  const testing::Finished finished = workspace.execute(command, {"GITHUB_ACTIONS=true"});
  CHECK(finished.status == 1);

  const std::string log = finished.out + finished.err;
  CAPTURE(log);
  const std::vector<std::string_view> lines = lines_of(log);
  CHECK(std::count_if(lines.begin(), lines.end(), [](std::string_view line) {
          return line.substr(std::min(line.find_first_not_of(' '), line.size())).starts_with("::");
        }) == 1);
  CHECK_FALSE(has(log, "##["));
  const std::string console = '\n' + (report.empty() ? finished.out : finished.err);
  CHECK(has(console, "\n::error title="));
  CHECK(lines_of(console).back().starts_with("1 failed in "));
}

TEST_CASE("A guarded report reads back unchanged, and other places get no guard") {
  const testing::Workspace workspace;
  workspace.script("t.sh", "echo '##[warning]c'; exit 1");
  const testing::Words command{testing::cordon_path(), "run", "t.sh", "--json", "-"};
  workspace.write("report.json", workspace.execute(command, {"GITHUB_ACTIONS=true"}).out);
  CHECK(testing::outcome_of(workspace, {})["t.sh"].out == "##[warning]c\n");
  const std::string console = workspace.execute(command, {"GITHUB_ACTIONS"}).err;
  CHECK(has(console, "##[warning]c"));
  CHECK_FALSE(has(console, "::error"));
}

}  // namespace
}  // namespace cordon
