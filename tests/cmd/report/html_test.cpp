#include <fmt/format.h>

#include "made_up.hpp"
#include "report/destination.hpp"
#include "report/format.hpp"
#include "support/catch.hpp"
#include "support/cordon.hpp"

namespace cordon {
namespace {

using testing::Words;

class Browser : public testing::Workspace {
 public:
  void report(const RunResult& run) const {
    Destination("--html", path() / "report.html").replace([&](Output& output) { html_format.write_run(run, output); });
  }

  // The document once its script has run, without that script.
  [[nodiscard]] std::string open(const std::string& page, const Words& flags = {}) const {
    Words command{"chromium",
                  "--headless",
                  "--disable-gpu",
                  "--disable-quic",
                  "--no-first-run",
                  "--disable-background-networking",
                  "--disable-component-update",
                  "--disable-sync",
                  "--enable-logging=stderr",
                  "--window-size=1200,900",
                  "--dump-dom",
                  fmt::format("--user-data-dir={}/profile", path().string())};
    if (geteuid() == 0) command.emplace_back("--no-sandbox");
    command.insert(command.end(), flags.begin(), flags.end());
    command.push_back(fmt::format("file://{}/{}", path().string(), page));
    const testing::Finished finished = execute(command);
    INFO(finished.err);
    REQUIRE(finished.status == 0);
    // Both an exception and a breach of the policy are logged.
    if (page.starts_with("report.html")) CHECK_FALSE(has(finished.err, ":CONSOLE"));
    return finished.out.substr(0, finished.out.rfind("<script>"));
  }
};

void check_has(const std::string& text, const Words& parts) {
  for (const std::string& part : parts) {
    INFO(part << "\nshould be in\n" << text);
    CHECK(has(text, part));
  }
}

// Of each thousand, one crashes and one fails.
RunResult big_run() {
  RunResult run = run_of({}, "big");
  run.buckets = {{"9f2c41d0", "null dereference", "peek()"}};
  for (std::uint32_t index = 0; index < 20000; ++index) {
    CaseResult result = case_of(fmt::format("Case{}", index), Status::passed);
    Attempt& attempt = result.attempts.front();
    if (index % 1000 == 999) attempt.verdict = {Status::failed, Cause::assertion};
    if (index % 1000 == 500) {
      attempt.verdict = {Status::unresolved, Cause::crash};
      attempt.bucket = "9f2c41d0";
    }
    attempt.slot = index % 8;
    attempt.started = (index / 8) * 5ms;
    result.history.edit().resize(3);
    run.suites.front().cases.push_back(std::move(result));
  }
  return run;
}

TEST_CASE_METHOD(Browser, "The page puts buckets first, and its fragment chooses the cases", "[.][browser]") {
  const std::string source = write("parser.cpp", "int peek() {\n  return *cursor;\n}\n");
  CaseResult crash = case_of("Parser.Empty", Status::unresolved, Cause::crash, "SIGSEGV at address 0x0");
  crash.attempts.front().bucket = "9f2c41d0";
  crash.attempts.front().stacks = {
      {"thread 1",
       {{"peek()", source, 2}, {"lost()", source, 99}, {"testing::Test::Run()", "gtest.cc", 1}, {"_start"}}}};
  CaseResult flaky = flaky_case();
  flaky.history = {{Status::failed}, {Status::passed, true}, {Status::passed}};
  RunResult run = run_of({crash, flaky, case_of("Early", Status::passed), case_of("Late", Status::failed)});
  run.buckets = {
      {"0ld", "deadlock", "", Bucket::State::gone, std::chrono::sys_days(2026y / 1 / 5)},
      {"9f2c41d0", "null dereference", "peek()", Bucket::State::is_new, std::chrono::sys_days(2026y / 2 / 1)}};
  report(run);

  const std::string page = open("report.html#q=early&status=failed,flaky");
  check_has(page,
            {">1 new · 1 gone<", "<strong>null dereference</strong> in <code>peek()</code>", "first seen 2026-01-05",
             "<mark><span class=\"number\">2</span>  return *cursor;", ">2 framework and libc frames<", ">1 of 4<",
             "<h3>Flaky</h3>", "Attempt 2", "a.cpp:3: too early", "1 run ago: failed",
             "3 earlier runs: 1 failed, 1 flaky, 1 passed", "id=\"timeline-section\" hidden"});
  CHECK(page.find("null dereference") < page.find("deadlock"));
  CHECK(page.find("deadlock") < page.find("id=\"list\""));
  CHECK_FALSE(has(page, "testing::Test::Run"));
}

TEST_CASE_METHOD(Browser, "A test's text stays text in the page", "[.][browser]") {
  const std::string markup = "<!--<script></script><img src=x onerror=alert(1)>";
  CaseResult result = hostile_case();
  result.name = markup;
  result.quarantine = markup + hostile;
  Attempt& attempt = result.attempts.front();
  attempt.bucket = attempt.artifacts = markup + hostile;
  attempt.out = markup + std::string(1 << 20, 'x') + "the end";
  attempt.stacks.edit().front().frames.front().file = write("source.cpp", markup + hostile);
  RunResult run = run_of({result}, markup + hostile);
  run.variant = markup + hostile;
  run.notices = {markup + hostile};
  run.buckets = {{attempt.bucket, markup + hostile, markup + hostile}};
  report(run);

  const std::string page = open("report.html");
  check_has(page, {"<h3>&lt;!--&lt;script&gt;&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;</h3>",
                   R"(]]&gt;\x1b[2J\x00\x7f\u009b\u202e\uffff\xff\r.)", "bytes left out of this page]", "the end"});
  for (const char* const element : {"<img", "<a b", "<!--"}) CHECK_FALSE(has(page, element));
}

TEST_CASE_METHOD(Browser, "20,000 cases can be searched, filtered and walked by keyboard", "[.][browser]") {
  report(big_run());
  write("driver.html", read_file(PAGE_DRIVER).value());
  check_has(open("driver.html", {"--allow-file-access-from-files"}),
            {"loaded: 20,000 of 20,000 | Case500 | \n", "last row: Case19998 | true\n",
             "searched: 11 of 20,000 | Case1999 | #q=CASE1999+big\n", "moved: 11 of 20,000 | Case19999 |",
             "filtered: 2 of 20,000 | Case19999 | #q=CASE1999+big&amp;status=failed&amp;suite=big&amp;case=Case19999\n",
             "bucket: 20 of 20,000 | Case500 | #bucket=9f2c41d0", "zoomed: true", "reset: true",
             "foreign script ran: false"});
}

}  // namespace
}  // namespace cordon
