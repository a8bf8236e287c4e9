// Reports that are damaged, cut off or cut into awkward pieces.
#include <utility>

#include "frameworks/gtest/listing.hpp"
#include "frameworks/gtest/readers.hpp"
#include "preload/frameworks/qttest.hpp"
#include "preload/hook_messages.hpp"
#include "support/catch.hpp"
#include "support/recording_log.hpp"

namespace cordon::testing {
namespace {

TEST_CASE("GoogleTest's printed lines mean the same wherever they are cut") {
  const Run run{.cases = {{"S.a"}, {"S.b"}}};
  RecordingLog log(run.cases.size());
  const auto reader = gtest::read_events(run, log);
  const auto print = [&](Stream stream, std::string_view text) {
    for (const char& byte : text) reader->on_output(stream, {&byte, 1});
  };
  for (const std::string event : {"TestCaseStart&name=S", "TestStart&name=a", "TestEnd&passed=0"}) {
    reader->on_report("event=" + event);
  }
  print(Stream::out, "[  SKIPPED ] S.a\n");
  for (const std::string event : {"TestStart&name=b", "TestEnd&passed=0", "TestCaseEnd&passed=0", "TestProgramEnd"}) {
    reader->on_report("event=" + event);
  }
  print(Stream::err, "Condition sockfd_ != -1 failed.\n");
  CHECK(log.cases[0].outcome == Outcome::skipped);
  CHECK(log.cases[0].out == "[  SKIPPED ] S.a\n");
  CHECK(log.cases[1].outcome == Outcome::failed);
  CHECK(reader->broke_over_report());
}

TEST_CASE("a skip is not called a failure while its suite goes on, in case the executor is lost") {
  const Run run{.cases = {{"S.a"}, {"S.b"}}};
  RecordingLog log(run.cases.size());
  const auto reader = gtest::read_events(run, log);
  reader->on_report("event=TestCaseStart&name=S");
  const auto run_case = [&](const std::string& name, const std::string& mark) {
    reader->on_report("event=TestStart&name=" + name);
    reader->on_report("event=TestEnd&passed=0");
    reader->on_output(Stream::out, mark + " S." + name + "\n");
  };
  run_case("a", "[  SKIPPED ]");
  run_case("b", "[  FAILED  ]");
  CHECK(log.cases[0].outcome == Outcome::unconfirmed);
  CHECK(log.cases[1].outcome == Outcome::failed);
}

TEST_CASE("a GoogleTest listing is not read past the end of a name with an escape beyond Latin-1") {
  const auto listed =
      gtest::parse_json_listing(R"({"testsuites": [{"name": "S", "testsuite": [{"name": "\u4e2d"}]}]})");
  CHECK(listed.value().cases.at(0).id.name == "S.8\xad");
}

TEST_CASE("a QtTest listing that ends after its heading has no cases") {
  const Program program;
  const ProgramImage no_image("");
  const Environment environment;
  std::string printed = qttest::listing_heading;
  const Listing listing = framework_named("qttest")->list({program, no_image, environment, true}, [&](const Command&) {
    return Trial{.out = std::exchange(printed, ""), .exited = true};
  });
  CHECK(listing.result == Recognised::Result::one_case);
}

TEST_CASE("cmocka's line that announces a case goes to that case, wherever it is cut") {
  const Run run{.dialect = "hooks", .cases = {{"a"}, {"b"}}, .supervision = {.output_limit = 1024}};
  const ProgramImage no_image("");
  const Environment environment;
  RecordingLog log(run.cases.size());
  const auto reader = framework_named("cmocka")->read({run.program, no_image, environment, true}, run, log);
  const auto send = [&](hooks::Event event) {
    reader->on_report({reinterpret_cast<const char*>(&event), sizeof event});
  };
  send({.kind = hooks::Event::Kind::started, .index = 0});
  for (const char& byte : std::string_view("own\n[ RUN      ] b\n")) reader->on_output(Stream::out, {&byte, 1});
  send({.kind = hooks::Event::Kind::ended, .index = 0});
  send({.kind = hooks::Event::Kind::started, .index = 1});
  CHECK(log.cases[0].out == "own\n");
  CHECK(log.cases[1].out == "[ RUN      ] b\n");
}

TEST_CASE("a Boost log that leaves its last open suite is read only once") {
  const Run run{.cases = {{"a"}}};
  const ProgramImage no_image("");
  const Environment environment;
  RecordingLog log(run.cases.size());
  const auto reader = framework_named("boost")->read({run.program, no_image, environment, true}, run, log);
  reader->on_report("Entering test module \"M\"\nt.cpp(2): error: in \"a\": no\nLeaving test suite \"s\"\n");
  ProcessEnded end;
  reader->finish("", end);
  CHECK(log.cases[0].failures.size() == 1);
}

}  // namespace
}  // namespace cordon::testing
