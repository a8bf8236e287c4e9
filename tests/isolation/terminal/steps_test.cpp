#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

std::string terminal_test(const std::string& name, const std::string& command, const std::string& steps) {
  return fmt::format("[[terminal]]\nname = '{}'\ncommand = {}\nsteps = [{}]\n", name, command, steps);
}

TEST_CASE("steps drive less, nano and a recording") {
  const Workspace workspace;
  workspace.write("lines", "one\ntwo\nthree\nfour\nfive\nsix\n");
  workspace.write("session.cast", R"({"version": 2, "width": 33, "height": 7})"
                                  "\n[0.02, \"i\", \"recorded\\r\"]\n");
  workspace.script("bytes", R"(stty raw -echo; printf '\033[?1003h\033[?1006h\033[38;2;171;0;1;44mready\033[m\r\n'
                               head -c "$1" | cat -v)");
  workspace.write("cordon.toml", R"(
    env = {LESS = false, LESSOPEN = false, LESSHISTFILE = "-", LC_ALL = "C.UTF-8"}

    [[terminal]]
    name = "less"
    command = "less lines"
    size = "30x3"
    steps = [
      {key = ["down", "down"]},
      {screen = "three  \r\nfour\r\n:\r\n\r\n"},
      {expect_no = "two"},
      {text = "/fi\n"},
      {cell = "five", reverse = true, foreground = "default"},
      {resize = "30x8"},
      {key = "g"},
      {expect = "one"},
      {expect = "six"},
      {expect = {regex = '^t\w{4}$'}},
      {expect_no = {regex = '^hree'}},
      {key = "q"},
      {exit = 0},
    ]

    [[terminal]]
    name = "nano"
    command = ["nano", "--ignorercfiles", "new"]
    steps = [{text = "hello"}, {cursor = {row = 1, column = 5}}, {key = "ctrl+x"}, {wait_for = "Save modified"},
             {wait_for = {regex = 'Y +Yes'}},
             {text = "y\n"}, {exit = 0, timeout = "60s"}]

    [[terminal]]
    name = "replay"
    command = ["sh", "-c", "read line; echo got $line; stty size; exit 3"]
    steps = [{replay = "session.cast"}, {exit = 3}, {screen = "recorded\ngot recorded\n7 33"}]

    [[terminal]]
    name = "bytes"
    command = "./bytes"
    args = ["45"]
    steps = [
      {step_length = "5ms"},
      {cell = {row = 0, column = 1}, foreground = "#AB0001", background = 4},
      {together = [{move = {row = 5, column = 5}}, {move = "ady"}, {bytes = "\u001b"}, {hex = "00 FF"}]},
      {click = "ady", button = "right", modifiers = "ctrl"},
      {step = 2},
      {press = "ady"},
      {text = "end"},
      {settle = 600},
      {expect = "^[[<35;3;1M^[^@M-^?^[[<18;3;1M^[[<18;3;1m^[[<0;3;1Mend"},
    ])");
  const RunOutcome run = run_cordon(workspace, {"-j4"});
  INFO(run.out << run.err);
  check_verdicts(run, {{"less", "passed"}, {"nano", "passed"}, {"replay", "passed"}, {"bytes", "passed"}});
  CHECK(workspace.read("new") == "hello\n");
}

TEST_CASE("a step that does not hold fails the test, with its line and the screen") {
  const std::map<std::string, std::string> complaints{
      {"{expect = 'bye'}", "\"bye\" is not on the screen"},
      {"{expect = {regex = '^el+o'}}", "no row matches '^el+o'"},
      {"{expect_no = {regex = 'l+o$'}}", "row 0 matches 'l+o$'"},
      {"{wait_for = {regex = 'by+e'}, timeout = '50ms'}", "no row matched 'by+e' within 0.05 s"},
      {"{expect_no = 'llo'}", "\"llo\" is on the screen, at row 0, column 2"},
      {"{screen = \"hello\\nmore\"}", "row 1 is \"\", not \"more\""},
      {"{screen = ''}", "row 0 is \"hello\", not \"\""},
      {"{cursor = 'hello'}", "the cursor is at row 1, column 0, not at row 0, column 0"},
      {"{cell = 'hello', bold = true}", "bold is false at row 0, column 0, not true"},
      {"{click = 'bye'}", "\"bye\" is not on the screen"},
      {"{wait_for = 'bye', timeout = '50ms'}", "\"bye\" did not appear within 0.05 s"},
      {"{exit = 0, timeout = '50ms'}", "the program did not exit within 0.05 s"},
      {"{key = 'enter'}, {exit = 0}", "the program exited with status 5, not 0"},
      {"{key = 'enter'}", "the program exited with status 5, and no step expects that"},
      {"{key = 'enter'}, {exit = 5}, {key = 'a'}", "the program exited with status 5 before this input"},
  };
  const Workspace workspace;
  std::string config;
  for (const auto& [steps, complaint] : complaints) {
    config += terminal_test(std::to_string(std::distance(complaints.begin(), complaints.find(steps))),
                            "['sh', '-c', 'echo hello; read x; exit 5']", steps);
  }
  workspace.write("cordon.toml", config);
  const RunOutcome run = run_cordon(workspace, {"-j4"});
  int number = 0;
  for (const auto& [steps, complaint] : complaints) {
    const ReportedCase& result = run[std::to_string(number++)];
    CHECK(result.verdict == "failed assertion");
    CHECK(result.message == fmt::format("cordon.toml:{}: {}\nThe screen:\n  | hello", 4 * number, complaint));
  }
}

void check_crash(const ReportedCase& result, const std::string& fault) {
  INFO(result.name << ": " << result.message);
  CHECK(result.verdict.starts_with("unresolved crash"));
  CHECK(contains(result.message, fault));
  CHECK(contains(result.message, "| last words"));
  CHECK(result.has_frame("stumble"));
}

TEST_CASE("a crash under steps is unresolved, with the stack and the last screen") {
  const Workspace workspace;
  const auto command = [](const char* how) { return fmt::format("['{}', '{}']", subject("terminal_crash"), how); };
  workspace.write("cordon.toml",
                  terminal_test("last step", command("plainly"), "{key = 'enter'}") +
                      terminal_test("expected", command("plainly"), "{key = 'enter'}, {exit = 139}") +
                      terminal_test("handled", command("handled"), "{key = 'enter'}, {exit = 0}") +
                      terminal_test("recovered", command("recovered"), "{key = 'enter'}, {exit = 0}") +
                      terminal_test("interrupted", command("plainly"), "{key = 'ctrl+c'}, {exit = 130}") +
                      terminal_test("sanitized", "['" + subject("terminal_crash_sanitized") + "', 'plainly']",
                                    "{key = 'enter'}, {exit = 1, timeout = '60s'}"));
  const RunOutcome run = run_cordon(workspace, {"-j3"});
  for (const char* const name : {"last step", "expected", "handled"}) check_crash(run[name], "SIGSEGV at address 0x0");
  CHECK(run["recovered"].verdict == "passed");
  CHECK(run["interrupted"].verdict == "passed");
  CHECK(run["sanitized"].verdict == "unresolved crash");
  CHECK(run["sanitized"].message.starts_with("AddressSanitizer: SEGV"));
  CHECK(contains(run["sanitized"].message, "#0 "));
}

TEST_CASE("a crash under a C++ test is laid to its case, whatever the test makes of it") {
  const std::string isolation = GENERATE("case", "program");
  const Words environment{"CRASHER=" + subject("terminal_crash"), "CORDON_SOCKET", "CORDON_CALL_LOG"};
  const RunOutcome run = run_cordon({"--isolate", isolation, subject("gtest_terminal")}, environment);
  for (const char* const name : {"T.Escapes", "T.Swallows", "T.NeverLooks", "T.Terminates"}) {
    check_crash(run[name], "SIGSEGV at address 0x0");
  }
  CHECK(run["T.LeavesItRunning"].verdict == "passed");
  CHECK(run["T.LeavesItRunning"].leaked.empty());

  const Finished alone = Workspace().execute({subject("gtest_terminal"), "--gtest_filter=T.Swallows"}, environment);
  CHECK(alone.status == 1);
  CHECK(contains(alone.err, "| last words"));
}

TEST_CASE("a program or a recording that cannot be had is unresolved") {
  const Workspace workspace;
  workspace.write("cordon.toml", terminal_test("program", "'./absent'", "{exit = 0}") +
                                     terminal_test("recording", "'true'", "{replay = 'absent.cast'}"));
  const RunOutcome run = run_cordon(workspace, {});
  check_verdicts(run, {{"program", "unresolved exit-code"}, {"recording", "unresolved exit-code"}});
  CHECK(contains(run["program"].err, "absent: No such file"));
  CHECK(contains(run["recording"].err, "absent.cast: No such file"));
}

TEST_CASE("a mistake in the steps is refused at its line") {
  const Workspace workspace;
  for (const auto& [steps, complaint] : std::map<std::string, std::string>{
           {"", "steps: "},
           {"{expct = 'a'}", "expct: a step needs one of: key, text"},
           {"{key = 'a', text = 'b'}", "text: a step does one thing"},
           {"{key = 'ctrl+pgup'}", "key: there is no key 'pgup'"},
           {"{expect = 'a', timeout = 1}", "timeout: unknown key"},
           {"{expect_no = \"a\\nb\"}", "expect_no: expected some text within one row"},
           {"{click = 'a', button = 'third'}", "button: there is no button 'third'"},
           {"{click = {row = 1}}", "click: a position needs a row and a column"},
           {"{cell = 'a'}", "cell: give its foreground"},
           {"{cell = 'a', foreground = 'red'}", "foreground: expected a number"},
           {"{resize = '80 by 24'}", "resize: expected columns and rows"},
           {"{hex = '1b5'}", "hex: expected pairs"},
           {"{together = [{expect = 'a'}]}", "together: only keys"},
           {"{text = '" + std::string(60001, 'x') + "'}", "text: a step holds at most 60000 bytes"},
       }) {
    workspace.write("cordon.toml", terminal_test("t", "'true'", steps));
    const RunOutcome run = run_cordon(workspace, {});
    INFO(run.err);
    CHECK(run.status == 2);
    CHECK(contains(run.err, "cordon.toml:4: " + complaint));
  }
}

}  // namespace
}  // namespace cordon::testing
