#include "report/reports.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "made_up.hpp"
#include "support/catch.hpp"
#include "support/cordon.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

class Redirect {
 public:
  Redirect(int stream, const Descriptor& to) : stream_(stream), saved_(dup(stream)) { dup2(to.get(), stream); }
  Redirect(const Redirect&) = delete;
  Redirect& operator=(const Redirect&) = delete;
  ~Redirect() { dup2(saved_.get(), stream_); }

 private:
  int stream_;
  Descriptor saved_;
};

// Redirects only during its own calls, so that Catch2 can still print.
struct Reporter {
  using Files = decltype(ReportOptions::files);

  void open(const Files& files) {
    const Redirect standard_output(STDOUT_FILENO, out);
    const Redirect standard_error(STDERR_FILENO, err);
    observers = make_observers({files});
  }

  void deliver(const Event& event) {
    const Redirect standard_output(STDOUT_FILENO, out);
    const Redirect standard_error(STDERR_FILENO, err);
    for (const auto& observer : observers) observer->observe(event, 1s);
  }

  void report(const Files& files, const RunResult& run = run_of({case_of("A", Status::passed)})) {
    open(files);
    replay(run, [&](const Event& event) { deliver(event); });
  }

  WorkingFolder folder;
  Descriptor out = make_memory_file("out");
  Descriptor err = make_memory_file("err");
  std::vector<std::unique_ptr<Observer>> observers;
};

std::string text_in(const char* path) { return read_file(path).value_or("missing"); }

TEST_CASE_METHOD(Reporter, "JSON keeps the contract and leaves out what does not apply") {
  CaseResult crash = case_of("Crash", Status::unresolved, Cause::crash, "SIGSEGV");
  Attempt& attempt = crash.attempts.front();
  attempt.verdict.stage = Stage::test;
  attempt.launch.reason = "static";
  attempt.leaked = {{42, "sleep 60"}};
  attempt.stacks.edit().push_back({"thread 1", {{"f()", "a.cpp", 8, "/build/suite", 16, true, 1, 9}, {}}});
  RunResult run = run_of({crash, case_of("Off", Status::skipped), flaky_case(), hostile_case()});
  run.suites[0].filtered_out = 3;
  run.suites.push_back({"empty"});
  report({{&json_format, "r.json"}}, run);

  const Json json = Json::parse(text_in("r.json"));
  CHECK(json.at("format") == 1);
  CHECK(json.at("counts") == Json::parse(R"({"passed": 1, "unresolved": 2, "skipped": 1})"));
  const Json& suite = json.at("suites").at(0);
  CHECK(suite.at("status") == "error");
  CHECK(suite.at("filtered_out") == 3);
  const Json& cases = suite.at("cases");
  CHECK(cases.at(0) == Json::parse(R"json({"name": "Crash", "status": "unresolved", "cause": "crash", "stage": "test",
      "seconds": 0.004, "message": "SIGSEGV", "stdout": "", "stderr": "", "flaky": false, "launch": "exec",
      "launch_reason": "static", "leaked": [{"pid": 42, "command": "sleep 60"}],
      "stacks": [{"title": "thread 1", "frames": [{"function": "f()", "file": "a.cpp", "line": 8, "module": "suite",
        "offset": 16, "inlined": true, "cycle": 1, "repeats": 9}, {"offset": 0}]}]})json"));
  CHECK(cases.at(1) == Json::parse(R"({"name": "Off", "status": "skipped", "seconds": 0, "flaky": false})"));
  CHECK(cases.at(2).at("attempts").at(0).at("status") == "failed");
  CHECK(cases.at(2).at("attempts").size() == 2);
  CHECK(cases.at(3).at("stdout") == hostile.substr(0, hostile.find('\xff')) + "\uFFFD\r.");
}

TEST_CASE_METHOD(Reporter, "JUnit maps every status, and holds any bytes as text") {
  std::vector<CaseResult> cases{hostile_case(), flaky_case(), hostile_case()};
  cases.back().attempts.push_back(hostile_case().attempt());
  for (const Status status : all_statuses) cases.push_back(case_of(std::string(name_of(status)), status));
  RunResult run = run_of(cases, hostile);
  run.duration = 100h + 1234567us;
  report({{&junit_format, "r.xml"}}, run);

  const std::string text = text_in("r.xml");
  CHECK(printable_block(text) == text);
  pugi::xml_document document;
  REQUIRE(document.load_string(text.c_str()));
  const auto value = [&](const char* path) { return pugi::xpath_query(path).evaluate_string(document); };
  CHECK(value("count(//testcase)") == "9");  // without the one that was not selected
  CHECK(value("count(//testcase[failure])") == "1");
  CHECK(value("count(//testcase[error])") == "4");
  CHECK(value("count(//testcase[skipped])") == "2");
  CHECK(value("concat(//testsuite/@errors, ' ', //testsuite/@skipped, ' ', /testsuites/@time)") == "4 2 360001.235");
  CHECK(value("//testcase[1]/@name") == hostile_shown);
  CHECK(has(value("//testcase[1]/error"), std::string(hostile_shown) + "+0x0"));
  CHECK(value("//testcase[2]/flakyFailure/@type") == "assertion");
  CHECK(value("//testcase[3]/rerunError/system-out") == hostile_shown);
}

TEST_CASE_METHOD(Reporter, "JUnit is not green for a run that went wrong where no case did") {
  RunResult run = run_of({case_of("A", Status::passed)});
  const auto errors = [&] {
    report({{&junit_format, "r.xml"}}, run);
    pugi::xml_document document;
    REQUIRE(document.load_file("r.xml"));
    return pugi::xpath_query("concat(/testsuites/@errors, ' of ', /testsuites/@tests, ' ', //error/@message)")
        .evaluate_string(document);
  };
  run.notices = {"a shard is of other cases"};
  CHECK(errors() == "0 of 1 ");
  run.broken = true;
  CHECK(errors() == "1 of 2 a shard is of other cases");
  run.suites[0].cases.push_back(case_of("B", Status::failed));
  CHECK(errors() == "0 of 2 ");
  run = run_of({case_of("A", Status::not_run)});
  run.signal = SIGINT;
  CHECK(errors() == "1 of 2 the run was cancelled by signal 2");
}

TEST_CASE_METHOD(Reporter, "events can be read by the next tick") {
  open({{&events_format, "r.jsonl"}});
  deliver(event::RunStarted{2});
  deliver(event::CaseFinished{"suite", hostile_case()});
  deliver(event::Tick{});
  const std::string text = text_in("r.jsonl");
  const std::vector<std::string_view> lines = lines_of(text);
  REQUIRE(lines.size() == 2);
  CHECK(Json::parse(lines[0]) == Json::parse(R"({"event": "run-started", "time": 1, "format": 1, "slots": 2})"));
  CHECK(Json::parse(lines[1]).at("case").at("cause") == "crash");
  deliver(event::RunFinished{{}});
  CHECK(Json::parse(text_in("r.jsonl").substr(text.size())).at("exit_status") == 3);
}

TEST_CASE_METHOD(Reporter, "a report on standard output moves the console aside") {
  report({{&json_format, GENERATE("-"s, "/dev/stdout"s)}, {&junit_format, "/dev/null"}, {&events_format, "/dev/null"}});
  CHECK(Json::parse(contents(out)).at("format") == 1);
  CHECK(has(contents(err), "1 passed"));
}

const std::string old_report = "<testsuites/>";

TEST_CASE_METHOD(Reporter, "an unwritable report is refused at once, and old reports stay") {
  std::ofstream("old") << old_report;
  fs::create_symlink("old", "link");
  fs::create_symlink("loop", "loop");
  for (const char* path : {"missing/", ".", "old/r", "loop", "old", "./link"}) {
    CAPTURE(path);
    CHECK_THROWS_AS(open({{&json_format, path}, {&events_format, "old"}}), UsageError);
  }
  CHECK_THROWS_AS(open({{&json_format, "-"}, {&junit_format, "-"}}), UsageError);
  CHECK_THROWS_AS(open({{&json_format, "new"}, {&junit_format, "./new"}}), UsageError);
  fs::permissions("old", fs::perms::owner_read);
  if (geteuid() != 0) CHECK_THROWS_AS(open({{&json_format, "old"}}), UsageError);
  CHECK(text_in("old") == old_report);
  CHECK(folder.entries() == 3);
}

TEST_CASE_METHOD(Reporter, "a file is replaced whole, behind its link and with its permissions") {
  std::ofstream("old") << old_report;
  const auto permissions = fs::perms::owner_all | fs::perms::group_read;
  fs::permissions("old", permissions);
  fs::create_symlink("old", "link");
  fs::create_symlink("new", "dangling");
  const Descriptor reader(::open("old", O_RDONLY | O_CLOEXEC));
  open({{&json_format, "link"}, {&junit_format, "dangling"}});
  deliver(event::RunStarted{1});
  CHECK(text_in("old") == old_report);
  CHECK(folder.entries() == 3);
  deliver(event::RunFinished{{}});
  CHECK(contents(reader) == old_report);
  CHECK(Json::accept(text_in("old")));
  CHECK(fs::status("old").permissions() == permissions);
  CHECK(has(text_in("new"), "<testsuites"));
  CHECK(folder.entries() == 4);
}

TEST_CASE_METHOD(Reporter, "a FIFO is written straight") {
  REQUIRE(mkfifo("fifo", S_IRUSR | S_IWUSR) == 0);
  const Descriptor reader(::open("fifo", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  report({{&json_format, "fifo"}});
  char first = 0;
  CHECK(read(reader.get(), &first, 1) == 1);
  CHECK(first == '{');
}

TEST_CASE_METHOD(Reporter, "a closed standard output costs no file report") {
  std::signal(SIGPIPE, SIG_DFL);
  out = make_pipe().write_end;
  report({{&json_format, "r.json"}, {&events_format, GENERATE(""s, "-"s)}});
  CHECK(Json::accept(text_in("r.json")));
}

TEST_CASE_METHOD(Reporter, "a failed write names its file and spares the other reports") {
  fs::create_directory("gone");
  const std::string path = GENERATE("/dev/full"s, "gone/r.json"s);
  open({{&json_format, path}, {&junit_format, "r.xml"}});
  fs::remove("gone");
  std::string message;
  try {
    deliver(event::RunFinished{{}});
  } catch (const std::system_error& error) {
    message = error.what();
  }
  CHECK(has(message, path));
  CHECK(has(text_in("r.xml"), "</testsuites>"));
}

TEST_CASE("A real run writes a page with its output, and a trace") {
  const testing::Workspace workspace;
  workspace.script("a.sh", "echo from the $((6 * 7))nd test");
  workspace.script("b.sh", "exit 0");
  const testing::Finished finished = workspace.execute(
      {testing::cordon_path(), "run", "--html", "report.html", "--trace", "-", "-j2", "a.sh", "b.sh"});
  CHECK(finished.status == 0);
  CHECK(has(workspace.read("report.html"), "from the 42nd test"));
  const Json last = Json::parse(finished.out)["traceEvents"].back();
  CHECK(last["cat"] == "passed");
  CHECK(last["ts"] > 0);
  CHECK(workspace.execute({testing::cordon_path(), "run", "--html", "same", "--trace", "same", "a.sh"}).status == 2);
}

TEST_CASE("The trace has a track for each slot, without overlaps or attempts that did not run") {
  CaseResult retried = flaky_case();
  retried.attempts[0].started = 3ms;
  retried.attempts[1].started = 9ms;
  retried.attempts[1].slot = 2;
  const RunResult run = run_of({retried, hostile_case(), case_of("Off", Status::skipped)});
  const Descriptor file = make_memory_file("trace");
  Output output(file.get());
  trace_format.write_run(run, {}, output);
  output.flush();

  testing::Words events;
  const Json trace = Json::parse(contents(file));
  for (const Json& event : trace["traceEvents"]) {
    const bool is_label = event["ph"] == "M";
    const std::string name = is_label ? event["args"]["name"] : event["name"];
    events.push_back(
        fmt::format("{} {} {}+{}", event.value("tid", -1), name, event.value("ts", 0), event.value("dur", 0)));
  }
  CHECK(events == testing::Words{"0 cordon 0+0", "1 slot 0 0+0", fmt::format("1 {} 0+4000", hostile_shown),
                                 "1 Flaky 4000+4000", "3 slot 2 0+0", "3 Flaky 9000+4000"});
}

}  // namespace
}  // namespace cordon
