// Drives the adapter without an executor, on what real programs write, whole and damaged.
#include <algorithm>

#include "frameworks/catch2/listing.hpp"
#include "support/catch.hpp"
#include "support/cordon.hpp"
#include "support/recording_log.hpp"

using namespace cordon;
using namespace cordon::testing;

namespace {

std::string each_subject() { return subject(GENERATE(values<std::string>({CORDON_CATCH2_LANES}))); }

// Plays the executor's part.
struct Bench {
  explicit Bench(Program given, Words variables = {}) : program(std::move(given)), changes(std::move(variables)) {}

  Trial start(const Command& command) {
    workspace.write("report", "");
    workspace.write("input", command.input);
    Words words{program.path};
    words.insert(words.end(), command.arguments.begin(), command.arguments.end());
    const Finished finished = workspace.execute(words, changes);
    return trials.emplace_back(Trial{workspace.read("report"), "", finished.out, finished.err, true, finished.status});
  }

  Listing list() {
    return framework.list(view, [this](const Command& command) { return start(command); });
  }

  Run all_runnable() {
    const Listing listing = list();
    Run run{program, "catch2", listing.dialect};
    for (const ListedCase& listed : listing.cases) {
      if (listed.availability == Availability::runnable) run.cases.push_back(listed.id);
    }
    return run;
  }

  std::string report_of(const Run& run) { return start(framework.select(view, run)).report; }

  const Framework& framework = *framework_named("catch2");
  Program program;
  Words changes;
  Workspace workspace;
  ProgramImage image{program.path};
  Environment environment;
  Subject view{program, image, environment, false, "report", "input"};
  std::vector<Trial> trials;
};

// The names, in the order in which an XML report has them.
Words order_in(const std::string& report, const Run& run) {
  Words names;
  for (const CaseId& id : run.cases) names.push_back(id.name);
  const auto place = [&](const std::string& name) { return report.find("<TestCase name=\"" + name + '"'); };
  std::sort(names.begin(), names.end(),
            [&](const auto& left, const auto& right) { return place(left) < place(right); });
  REQUIRE(place(names.back()) != std::string::npos);
  return names;
}

}  // namespace

TEST_CASE("a report that is cut short is not done, and a damaged one passes no case that failed") {
  const std::string spec = GENERATE("passes", "fails", "throws", "branches", "should have failed",
                                    "passes,fails,throws,branches,should have failed,comes last");
  Bench bench(Program{each_subject(), {spec}});
  const Run run = bench.all_runnable();
  const std::string report = bench.report_of(run);
  std::mt19937 random(7);
  const auto read = [&](const std::string& text) {
    RecordingLog log(run.cases.size());
    const ProcessEnded end = replay(*bench.framework.read(bench.view, run, log), text, random);
    return std::pair(end.progress, log.cases);
  };
  const auto should_pass = [&](std::size_t index) {
    return run.cases[index].name == "passes" || run.cases[index].name == "comes last";
  };
  INFO(report);

  const auto whole = read(report);
  REQUIRE(whole.first == Progress::done);
  for (std::size_t index = 0; index < run.cases.size(); ++index) {
    CHECK(whole.second[index].outcome == (should_pass(index) ? Outcome::passed : Outcome::failed));
  }
  for (int round = 0; round < 150; ++round) {
    const auto cut = read(report.substr(0, random() % report.find_last_not_of('\n')));
    const auto damaged = read(mangled(report, random));
    REQUIRE(cut.first == Progress::before_done);
    for (std::size_t index = 0; index < run.cases.size(); ++index) {
      if (!should_pass(index) || run.cases.size() == 1) REQUIRE_FALSE(cut.second[index].passed());
      if (!should_pass(index)) REQUIRE_FALSE(damaged.second[index].passed());
    }
  }
}

TEST_CASE("totals that disagree with the cases in the report allow no pass") {
  Bench bench(Program{each_subject(), {"passes,comes last"}});
  const Run run = bench.all_runnable();
  std::string report = bench.report_of(run);
  const std::string totals = R"(<OverallResultsCases successes="2" failures="0")";
  report.replace(report.find(totals), totals.size(),
                 GENERATE(R"(<OverallResultsCases successes="1" failures="1")",
                          R"(<OverallResultsCases successes="3" failures="0")"));
  RecordingLog log(run.cases.size());
  std::mt19937 random(7);
  replay(*bench.framework.read(bench.view, run, log), report, random);
  CHECK(log.cases.back().failures.at(0).kind == Failure::Kind::protocol);
}

TEST_CASE("a case that failed does not take the result of the next when the tags between them are lost") {
  Bench bench(Program{each_subject(), {"should have failed,comes last"}});
  const Run run = bench.all_runnable();
  std::string report = bench.report_of(run);
  const std::size_t end_of_first = report.find("</TestCase>");
  report.erase(end_of_first, report.find("name=", end_of_first) - end_of_first);
  RecordingLog log(run.cases.size());
  std::mt19937 random(7);
  replay(*bench.framework.read(bench.view, run, log), report, random);
  REQUIRE(run.cases.front().name == "should have failed");
  CHECK_FALSE(log.cases.front().passed());
}

TEST_CASE("a report on another case passes nothing") {
  Bench bench(Program{each_subject(), {GENERATE("passes", "passes,comes last")}});
  Run run = bench.all_runnable();
  const std::string report = bench.report_of(run);
  run.cases.front().name = "another";
  RecordingLog log(run.cases.size());
  std::mt19937 random(1);
  replay(*bench.framework.read(bench.view, run, log), report, random);
  CHECK_FALSE(log.cases.front().outcome);
}

TEST_CASE("a listing that is cut short gives nothing, and a damaged one no more cases") {
  Bench bench(Program{each_subject()});
  const std::size_t count = bench.list().cases.size();
  // The longest, since a program that seems to have a main of its own is also asked for fewer cases.
  const Trial& whole =
      *std::ranges::max_element(bench.trials, {}, [](const Trial& one) { return one.everything().size(); });
  const bool is_xml = !whole.report.empty();
  const std::string text = is_xml ? whole.report : whole.out;
  const auto parse = is_xml ? catch2::parse_xml_listing : catch2::parse_text_listing;
  REQUIRE(parse(text).value().size() == count);
  std::mt19937 random(11);
  for (int round = 0; round < 300; ++round) {
    REQUIRE_FALSE(parse(text.substr(0, random() % text.find_last_not_of('\n'))));
    REQUIRE(parse(mangled(text, random)).value_or(catch2::Cases()).size() <= count);
  }
}

TEST_CASE("cases that a name does not single out are marked") {
  const Workspace files;
  using namespace std::string_literals;
  Bench bench(Program{each_subject(), {"[generated]"}},
              {"SUBJECT_NAMES=" + files.write("names", "Twin\0twin\0single\0"s)});
  const Listing listing = bench.list();
  const Availability twin = Availability::runs_alone;
  CHECK(listing.cases.at(0).availability == twin);
  CHECK(listing.cases.at(1).availability == twin);
  CHECK(listing.cases.at(2).availability == Availability::runnable);
  CHECK(listing.cases.at(3).availability == Availability::filtered);
}

TEST_CASE("arguments for another runner are left untouched where they cannot be combined") {
  Program program{each_subject(),
                  GENERATE(Words{"-r", "junit"}, Words{"--shard-count=2"}, Words{"-a"}, Words{"passes"})};
  program.keep_arguments = true;
  program.keep_output = program.arguments == Words{"passes"};
  Bench bench(program);
  const Listing listing = bench.list();
  CHECK(listing.result == Recognised::Result::one_case);
  CHECK(listing.notice.empty());
  CHECK(bench.trials.empty());
  const Command command = bench.framework.select(bench.view, {program, "catch2", listing.dialect, {{"entry"}}, true});
  CHECK(command.arguments == program.arguments);
  CHECK(command.environment.empty());
}

TEST_CASE("a shared process runs cases as listed, as its kept arguments say, or by the seed") {
  Program program{each_subject(), {"[tame]~out*"}};
  Bench bench(program);
  Run run = bench.all_runnable();
  run.whole_program = GENERATE(false, true);
  Words listed;
  for (const CaseId& id : run.cases) listed.push_back(id.name);
  CHECK(order_in(bench.report_of(run), run) == listed);

  run.shuffle_seed = 5;
  const Words shuffled = order_in(bench.report_of(run), run);
  CHECK(shuffled != listed);
  CHECK(order_in(bench.report_of(run), run) == shuffled);

  run.shuffle_seed = 0;
  bench.program.keep_arguments = true;
  bench.program.arguments.emplace_back("--order=lex");
  REQUIRE(bench.list().result == Recognised::Result::listed);
  std::sort(listed.begin(), listed.end());
  CHECK(order_in(bench.report_of(run), run) == listed);
}
