#include <cordon/terminal.hpp>
#include <csignal>
#include <random>

#include "support/scenes.hpp"

namespace cordon::testing {
namespace {

using namespace std::chrono_literals;
using namespace terminal;
using terminal::Duration;

// Keeps each frame's input, and draws `output` once.
struct Probe {
  explicit Probe(std::string first_output = {}, Size size = {10, 3})
      : output(std::move(first_output)),
        terminal(App{[this](std::string_view input, Duration step) {
                       frames.emplace_back(input);
                       clock += step;
                       return std::exchange(output, {});
                     },
                     [this](Size now) { sizes.push_back(now); }},
                 size) {
    terminal.step();
    frames.clear();
    clock = {};
  }

  Words deliver() {
    while (terminal.queued_frames() > 0) terminal.step();
    return std::exchange(frames, {});
  }

  std::string output;
  Words frames;
  std::vector<Size> sizes;
  Duration clock{};
  Terminal terminal;
};

constexpr const char* all_mouse_reports = "\x1b[?1003;1006h";

void check_error(const std::function<void()>& action, const std::string& part) {
  std::string text = "no error";
  try {
    action();
  } catch (const Error& error) {
    text = error.what();
  }
  INFO(text << "\nshould hold: " << part);
  CHECK(contains(text, part));
}

Terminal shell(const std::string& commands, Size size = {40, 6}) {
  return Terminal(Program{{"/bin/sh", "-c", commands}}, size);
}

std::string numbered_lines() {
  std::string text;
  for (int line = 1; line <= 100; ++line) text += fmt::format("line {}\n", line);
  return text;
}

TEST_CASE("nothing is sent until a step, which delivers one frame") {
  Probe probe;
  probe.terminal.key("a").text("b\r\nc\n").bytes({"\0\xff", 2});
  CHECK(probe.frames.empty());
  CHECK_FALSE(probe.terminal.step());
  CHECK(probe.frames == Words{"a"});
  probe.terminal.run_steps(3);
  CHECK(probe.frames == Words{"a", "b\rc\r", {"\0\xff", 2}, ""});
  CHECK(probe.clock == 64ms);
  probe.terminal.set_step_length(1h);
  probe.terminal.step();
  CHECK(probe.clock == 1h + 64ms);
}

TEST_CASE("keys are sent as xterm sends them, under the modes of that moment") {
  Probe probe;
  for (const auto& [name, bytes] : std::map<std::string, std::string>{{"ctrl+c", "\x03"},
                                                                      {"ctrl+i", "\t"},
                                                                      {"ctrl+space", {'\0'}},
                                                                      {"alt+x", "\x1bx"},
                                                                      {"ctrl+alt+a", "\x1b\x01"},
                                                                      {"shift+a", "A"},
                                                                      {"alt++", "\x1b+"},
                                                                      {"é", "é"},
                                                                      {"enter", "\r"},
                                                                      {"alt+enter", "\x1b\r"},
                                                                      {"backspace", "\x7f"},
                                                                      {"alt+backspace", "\x1b\x7f"},
                                                                      {"ctrl+backspace", "\b"},
                                                                      {"shift+tab", "\x1b[Z"},
                                                                      {"up", "\x1b[A"},
                                                                      {"ctrl+shift+left", "\x1b[1;6D"},
                                                                      {"page_down", "\x1b[6~"},
                                                                      {"f1", "\x1bOP"},
                                                                      {"f5", "\x1b[15~"}}) {
    CAPTURE(name);
    probe.terminal.key(name);
    CHECK(probe.deliver() == Words{bytes});
  }
  probe.output = "\x1b[?1h";
  probe.terminal.key("up").key("up");
  CHECK(probe.deliver() == Words{"\x1b[A", "\x1bOA"});
}

TEST_CASE("a click is two frames, and moves within a frame merge") {
  Probe probe(all_mouse_reports);
  Terminal& terminal = probe.terminal;
  terminal.together([&] { terminal.move_mouse({0, 1}).key("a").move_mouse({1, 2}).move_mouse({2, 3}); });
  CHECK(probe.deliver() == Words{"a\x1b[<35;4;3M"});
  terminal.click({2, 3}).click({2, 3}, Button::right, Modifiers::ctrl).click({2, 3}, Button::wheel_down);
  CHECK(probe.deliver() == Words{"\x1b[<0;4;3M", "\x1b[<0;4;3m", "\x1b[<18;4;3M", "\x1b[<18;4;3m", "\x1b[<65;4;3M"});
  terminal.together([&] { terminal.key("a").click({2, 3}, Button::middle).key("b"); });
  CHECK(probe.deliver() == Words{"a\x1b[<1;4;3M", "\x1b[<1;4;3mb"});
  terminal.together([&] { terminal.press({2, 3}).move_mouse({0, 0}).move_mouse({1, 1}).release({1, 1}); });
  CHECK(probe.deliver() == Words{"\x1b[<0;4;3M\x1b[<32;2;2M\x1b[<0;2;2m"});

  Probe deaf;
  deaf.terminal.click({0, 0});
  CHECK(deaf.deliver() == Words{"", ""});
}

TEST_CASE("the screen shows text, colours and the cursor") {
  Probe probe(all_mouse_reports + std::string("a b\n\x1b[1;31;48;2;1;2;3m漢字\x1b[mok e\xcc\x81\x1b[?25l"));
  Terminal& terminal = probe.terminal;
  CHECK(terminal.view() == "a·b·······\n漢字ok·e\xcc\x81··\n··········\n");
  CHECK(terminal.readable_view() == "a b\n漢字ok e\xcc\x81\n");
  CHECK(terminal.cursor() == Position{1, 8});
  CHECK_FALSE(terminal.cursor_visible());
  for (const int column : {2, 3}) {
    const Cell wide = terminal.cell({1, column});
    CHECK(wide.text == (column == 2 ? "字" : ""));
    CHECK(wide.bold);
    CHECK(wide.foreground == Colour::indexed(1));
    CHECK(wide.background == Colour::rgb(0x010203));
  }
  CHECK(terminal.cell({1, 4}).foreground == Colour{});
  CHECK(terminal.find_text("字o") == Position{1, 2});
  CHECK(terminal.find_text("ok") == Position{1, 4});
  CHECK(terminal.find_text(" ") == Position{0, 1});
  CHECK_FALSE(terminal.find_text("b       漢"));
  terminal.click_text("ok");
  CHECK(contains(probe.deliver().at(0), "\x1b[<0;5;2M"));
  check_error([&] { terminal.click_text("no"); }, "cannot click \"no\": it is not on the screen\nThe screen:\n  | a b");
}

TEST_CASE("output may be cut anywhere, and a query is answered") {
  Probe probe;
  for (const char byte : std::string("\x1b[2;2H漢😀\x1b[6n")) {
    probe.output = byte;
    probe.terminal.step();
  }
  CHECK(probe.terminal.readable_view() == "\n 漢😀\n");
  probe.terminal.step();
  CHECK(probe.frames.back() == "\x1b[2;6R");
}

TEST_CASE("output that libvterm misreads is drawn as xterm draws it") {
  for (const auto& [output, view] : std::map<std::string, std::string>{
           {"\x1b[3bé\x1b[2b", "ééé\n"},
           {"\x1b.[3b\x1b(]c", "3bc\n"},
           {"a\xc2\x85\x1b[Kb", "ab\n"},
           {"\xc2\r\n\x85z", "\uFFFD\n\uFFFDz\n"},
           {"a\x1b[sbc\x1b[uX", "aXc\n"},
           {"a\x1b_Gi=1\x1b\\b\x1b]0;title\ac", "abc\n"},
           {"\x1b[99999999999999999999;2Ha", "\n\n a\n"},
           {"\x1b[1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1Ha", "a\n"},
       }) {
    CHECK(Probe(output).terminal.readable_view() == view);
  }
  const Cell cell = Probe("\x1b[0;4;38;2;1;2;3;58;2;1;3;7;48:2::4:5:6mx").terminal.cell({0, 0});
  CHECK(cell.foreground == Colour::rgb(0x010203));
  CHECK(cell.background == Colour::rgb(0x040506));
  CHECK((cell.underline && !cell.bold && !cell.italic && !cell.reverse));
}

TEST_CASE("no output and no resize takes the cursor off the screen") {
  const Words pieces{"a",        "abcdefghijklm", "\r\n",      "\t",      "\b",          "漢",
                     "\xcc\x81", "\xc2",          "\x85",      "\xff",    "\0337",       "\0338",
                     "\033M",    "\033c",         "\033#6",    "\033H",   "\033[?1049h", "\033[?1049l",
                     "\033[?6h", "\033[?7l",      "\033[?69h", "\033[4h", "\033"};
  constexpr std::string_view finals = "@ABCDEFGHIJKLMPSTXZbdfgmrsu";
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<int>(random() % static_cast<unsigned>(limit)); };
  for (int round = 0; round < 400; ++round) {
    Probe probe;
    for (int step = 0; step < 10; ++step) {
      for (int count = 0; count < 4; ++count) {
        probe.output += below(2) == 0
                            ? pieces[random() % pieces.size()]
                            : fmt::format("\x1b[{};{}{}", below(6), below(16), finals[random() % finals.size()]);
      }
      if (below(3) == 0) probe.terminal.resize({2 + below(12), 1 + below(6)});
      CAPTURE(round, step);
      probe.terminal.step();
      REQUIRE_NOTHROW(probe.terminal.cell(probe.terminal.cursor()));
    }
  }
}

TEST_CASE("settle counts its steps, and stops at its budget") {
  int frames_left = 0;
  int drawn = 0;
  Terminal terminal(App{[&](std::string_view input, Duration) {
                      if (!input.empty()) frames_left = std::stoi(std::string(input));
                      if (frames_left > 0) --frames_left, ++drawn;
                      return fmt::format("\r{}", drawn);  // the same picture again is not drawing
                    }},
                    {10, 1});
  CHECK(terminal.run() == 2);
  CHECK(terminal.run() == 1);
  CHECK(terminal.text("0").text("5").run() == 7);
  const Settled endless = terminal.text("1000").settle(10);
  CHECK_FALSE(endless);
  CHECK(endless.error == "the program is still drawing after 11 steps\nThe screen:\n  | 16");
  check_error([&] { terminal.run(3); }, "still drawing");
  CHECK(terminal.wait_for("500") == Position{0, 0});
  CHECK(drawn == 500);
  check_error([&] { terminal.wait_for("never", 1min); }, "\"never\" did not appear within 60 s");
}

TEST_CASE("an app can exit") {
  std::optional<int> status;
  Terminal terminal(
      App{.update = [&](std::string_view input, Duration) { return input == "q" ? status = 3, "bye" : ""; },
          .exit_status = [&] { return status; }});
  CHECK_FALSE(terminal.key("a").key("q").key("b").step());
  CHECK(terminal.step());
  CHECK(terminal.run() == 0);
  CHECK(terminal.wait_for_exit() == 3);
  check_error([&] { terminal.wait_for("more"); }, "exited with status 3 before \"more\" appeared");
}

TEST_CASE("mistakes are named") {
  Probe probe;
  Terminal& terminal = probe.terminal;
  check_error([&] { terminal.key("ctrl+pgup"); }, "there is no key 'pgup'");
  check_error([&] { terminal.key(""); }, "there is no key ''");
  check_error([&] { terminal.key("meta+a"); }, "there is no modifier 'meta'");
  check_error([&] { terminal.click({3, 0}); }, "row 3, column 0 is outside");
  check_error([&] { terminal.resize({0, 5}); }, "cannot have 0 columns");
  check_error([&] { terminal.set_step_length(0s); }, "more than zero");
  CHECK(terminal.queued_frames() == 0);
  check_error([] { Terminal(Program{{"/no/program"}}); }, "cannot run /no/program: No such file");
  check_error([] { Terminal(Program{{"true"}, {}, "/no/folder"}); }, "cannot enter the folder /no/folder");
}

TEST_CASE("a recording is replayed with its size and its gaps") {
  const std::string text =
      GENERATE(as<std::string>(),
               R"({"version": 2, "width": 30, "height": 4, "idle_time_limit": 0.25}
[0.05, "i", "a"]
[0.06, "o", "a"]
[0.07, "i", "b"]
[0.21, "r", "20x5"]
[90, "i", "\u001b"])",
               "\xef\xbb\xbf{\"version\": 3, \"term\": {\"cols\": 30, \"rows\": 4}}\r\n# note\r\n\r\n"
               "[0.05, \"i\", \"a\"]\r\n[0.01, \"m\", \"\"]\r\n[0.01, \"i\", \"b\"]\r\n"
               "[0.14, \"r\", \"20x5\"]\r\n[0.25, \"i\", \"\\u001b\"]\r\n\r\n");
  const Workspace workspace;
  Probe probe;
  probe.terminal.set_step_length(100ms);
  probe.terminal.replay(Recording::load(workspace.write("session.cast", text)));
  CHECK(probe.frames == Words{"", "ab", "", "", "", "\x1b"});
  CHECK(probe.sizes == std::vector<Size>{{10, 3}, {30, 4}, {20, 5}});
}

TEST_CASE("a bad recording is refused at its line") {
  const std::string header = "{\"version\": 2, \"width\": 30, \"height\": 4}\n";
  const Workspace workspace;
  for (const auto& row : std::map<std::string, std::string>{
           {"", "bad.cast is empty"},
           {"{\"version\": 1}", "bad.cast:1: expected the header"},
           {"{\"version\": 3}", "bad.cast:1: the size is missing"},
           {header + "[1, \"o\", \"x\"]", "holds no input"},
           {header + "\n[1, \"i\", \"x", "bad.cast:3: expected an event"},
           {header + "[-1, \"i\", \"x\"]", "bad.cast:2: the time is negative"},
           {header + "[1e300, \"i\", \"x\"]", "bad.cast:2: the time is more than"},
           {header + "[1, \"r\", \"80\"]", "bad.cast:2: the size is missing"},
       }) {
    check_error([&] { Recording::load(workspace.write("bad.cast", row.first)); }, row.second);
  }
  check_error([&] { Recording::load(workspace.path() / "absent"); }, "No such file");
}

TEST_CASE("a program gets its size, environment and folder, and learns of a resize") {
  Terminal terminal(
      Program{
          {"sh", "-c", "echo $TERM $A ${HOME-unset} $PWD; stty size; read x; stty size; exit 4"}, {"A=b", "HOME"}, "/"},
      {40, 6});
  terminal.run();
  CHECK(terminal.readable_view() == "xterm-256color b unset /\n6 40\n");
  terminal.resize({50, 9}).key("enter").run();
  CHECK(terminal.find_text("9 50") == Position{3, 0});
  CHECK(terminal.exit_status() == 4);
}

TEST_CASE("settle waits for a program that computes, and not for ever") {
  Terminal terminal = shell(
      "read x; (i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done); echo done; read x; "
      "while :; do :; done");
  terminal.key("enter").run();
  CHECK(terminal.find_text("done"));
  CHECK(contains(terminal.key("enter").settle(4).error, "the program is still running"));
  CHECK(contains(shell("echo deaf; exec sleep 600").text("a\n").settle(3).error, "has not read its input"));
}

TEST_CASE("input and output beyond the terminal's buffers arrive whole") {
  Terminal terminal = shell("stty raw -echo; echo ready; head -c 100000 | wc -c; stty sane; read x; seq 5000");
  terminal.wait_for("ready");
  terminal.bytes(std::string(100000, 'x')).wait_for("100000");
  terminal.run();
  CHECK(terminal.key("enter").wait_for_exit() == 0);
  CHECK(terminal.readable_view() == "4996\n4997\n4998\n4999\n5000\n");
}

TEST_CASE("a typed signal is an exit, and the program's processes end with the terminal") {
  const Remains remains;
  CHECK(shell("exec cat").key("ctrl+c").wait_for_exit() == 128 + SIGINT);
  shell("trap '' HUP TERM; sleep 600 & setsid sleep 600 & echo started; wait").run();
  CHECK(eventually([&] { return remains.list().empty(); }));
}

TEST_CASE("less pages, searches and follows a resize") {
  const Workspace workspace;
  Terminal less(Program{{"less", workspace.write("lines", numbered_lines())}, {"LESS", "LESSOPEN", "LESSHISTFILE=-"}},
                {60, 4});
  less.key("space").run();
  CHECK(less.readable_view() == "line 4\nline 5\nline 6\n:\n");
  less.text("/ne 42\n").run();
  CHECK(less.find_text("line 42") == Position{0, 0});
  CHECK_FALSE(less.cell({0, 1}).reverse);
  CHECK(less.cell({0, 2}).reverse);
  less.resize({60, 6}).key("down").run();
  CHECK(less.readable_view() == "line 43\nline 44\nline 45\nline 46\nline 47\n:\n");
  CHECK(less.key("q").wait_for_exit() == 0);
}

TEST_CASE("nano takes keys and clicks, and saves") {
  const Workspace workspace;
  workspace.write("note", "one two\n漢字 three\n");
  Terminal nano(Program{{"nano", "--ignorercfiles", "--mouse", "note"}, {"LC_ALL=C.UTF-8"}, workspace.path()});
  nano.wait_for("three");
  nano.run();
  nano.click_text("three").text("and ").wait_for("漢字 and three");
  nano.key("up").key("home").text("é ").key("ctrl+o").wait_for(": note");
  CHECK(nano.key("enter").key("ctrl+x").wait_for_exit() == 0);
  CHECK(workspace.read("note") == "é one two\n漢字 and three\n");
}

TEST_CASE("cordon draws its progress within the width, and Ctrl-C clears it and cancels the run") {
  const Workspace workspace;
  const Words command = cordon_command({"-j1", workspace.script("quick", "true"), workspace.script("wrong", "false"),
                                        workspace.script("stuck", "exec sleep 600"), workspace.script("last", "true")});
  Terminal cordon(Program{command, {"NO_COLOR"}, workspace.path()}, {70, 40});
  cordon.wait_for("2/4, 1 failed", patience);
  const Position running = cordon.wait_for("  stuck", patience);
  CHECK(cordon.cell({running.row, 0}).text == "[");
  CHECK_FALSE(cordon.find_text("quick"));
  CHECK(cordon.cell(cordon.find_text("FAILED").value()).foreground == Colour::indexed(1));

  CHECK(cordon.key("ctrl+c").wait_for_exit(patience) == 128 + SIGINT);
  INFO(cordon.readable_view());
  CHECK_FALSE(cordon.find_text("2/4"));
  CHECK(cordon.find_text("1 passed, 1 failed, 1 unresolved"));
  CHECK(outcome_of(workspace, {})["stuck"]["cause"] == "cancelled");
}

}  // namespace
}  // namespace cordon::testing
