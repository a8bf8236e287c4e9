// The page's data. tests/browser has the tests of what it shows.
#include "made_up.hpp"
#include "report/destination.hpp"
#include "report/format.hpp"
#include "report/formats/html/cut_text.hpp"
#include "report/formats/html/page.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"

namespace cordon {
namespace {

TEST_CASE("no byte of a test's can end the page's data") {
  const testing::Workspace workspace;
  const std::string text = "<!--<script></script>" + hostile;
  CaseResult result = hostile_case();
  result.quarantine = text;
  Attempt& attempt = result.attempts.front();
  attempt.bucket = attempt.artifacts = text;
  attempt.stacks.edit().front().frames.front().file = workspace.write("source.cpp", text);
  RunResult run = run_of({result}, text);
  run.variant = text;
  run.notices = {text};
  run.buckets = {{attempt.bucket, text, text}};
  const CaseCommands commands{.run = {{text}, {text}, {text}}, .folder = text, .debug = "cordon debug"};
  Destination("--html", workspace.path() / "report.html").replace([&](Output& output) {
    html_format.write_run(run, commands, output);
  });

  const std::string page = workspace.read("report.html");
  const std::string data =
      page.substr(page_before_data.size(), page.size() - page_before_data.size() - page_after_data.size());
  CHECK(has(data, R"(]]>\\x1b[2J\\x00\\x7f\\u009b\\u202e\\uffff\\xff\\r.)"));
  for (const char* const bytes : {"<", "\x1b", "\xff", "\x80\xae"}) CHECK_FALSE(has(data, bytes));
}

TEST_CASE("the page counts the bytes that were dropped before it, wherever its own cut falls") {
  const std::size_t before = GENERATE(range<std::size_t>(0, 200, 7));
  const std::string captured =
      std::string(before, '#') + "\n[cordon: 1000 bytes omitted]\n" + std::string(200 - before, '#');
  const CutText cut = head_and_tail(captured, 100);
  CHECK(static_cast<std::size_t>(std::ranges::count(cut.text, '#')) + cut.bytes_left_out == 1200);
  CHECK(std::ranges::count(cut.text, '[') == std::ranges::count(cut.text, ']'));
}

}  // namespace
}  // namespace cordon
