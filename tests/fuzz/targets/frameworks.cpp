// A target for each framework. The adapter lists a program's cases, selects them and reads their run, while the input
// plays the program. In the input, a line "@WORD ARGUMENT" begins a step, and the lines up to the next are its text:
//
//   @argument A, @variable V=X   the program has this argument or variable
//   @ctest, @unloaded, @one      it is a CTest entry; it has no preload; only its first case is selected
//   @list, @run                  a process starts: the next that the adapter lists with, or the one that runs the cases
//   @out, @err, @report, @file   the process prints the text, streams it as its report, or writes it to another file
//   @event DIGITS                the preload's hooks report an event: its kind, index, cause, stage and availability
//   @written                     its report file holds the text at the end
//   @status N, @crash            how it ends
#include <fmt/format.h>

#include <algorithm>

#include "frameworks/framework.hpp"
#include "frameworks/line_splitter.hpp"
#include "frameworks/numbers.hpp"
#include "fuzz/target.hpp"
#include "isolation/text.hpp"
#include "preload/hook_messages.hpp"
#include "support/recording_log.hpp"

namespace cordon::fuzz {
namespace {

struct ScriptStep {
  std::string word;
  std::string argument;
  std::string text;
};
using ScriptSteps = std::vector<ScriptStep>;

class Script {
 public:
  explicit Script(std::string_view input) {
    ScriptSteps* steps = &settings_;
    const auto take = [&](std::string_view line) {
      if (!consume_prefix(line, "@")) {
        if (!steps->empty()) steps->back().text += line;
        return;
      }
      const std::string_view word = line.substr(0, line.find_first_of(" \n"));
      if (word == "list") steps = &listings.emplace_back();
      if (word == "run") steps = &run;
      steps->push_back({std::string(word), std::string(trimmed(line.substr(word.size())))});
    };
    LineSplitter lines;
    lines.feed(input, take);
    lines.flush(take);
  }

  // The argument of each setting with this word.
  [[nodiscard]] std::vector<std::string> settings(std::string_view word) const {
    std::vector<std::string> found;
    for (const ScriptStep& step : settings_) {
      if (step.word == word) found.push_back(step.argument);
    }
    return found;
  }
  [[nodiscard]] bool has(std::string_view word) const { return !settings(word).empty(); }

  std::vector<ScriptSteps> listings;
  ScriptSteps run;

 private:
  ScriptSteps settings_;
};

std::string hook_event(const ScriptStep& step) {
  const auto digit = [&](std::size_t place) {
    return static_cast<std::uint8_t>(place < step.argument.size() ? step.argument[place] - '0' : 0);
  };
  const hooks::Event event{.kind = hooks::Event::Kind{digit(0)},
                           .listed = hooks::Listed{digit(4)},
                           .cause = hooks::Cause{digit(2)},
                           .stage = Stage{digit(3)},
                           .index = digit(1) == 9 ? hooks::no_case : digit(1),
                           .text_size = static_cast<std::uint32_t>(step.text.size())};
  return std::string(reinterpret_cast<const char*>(&event), sizeof event) + step.text;
}

Trial trial_of(const ScriptSteps& steps) {
  Trial trial{.exited = true};
  for (const ScriptStep& step : steps) {
    const auto& [word, argument, text] = step;
    if (word == "event") trial.streamed += hook_event(step);
    if (word == "out") trial.out += text;
    if (word == "err") trial.err += text;
    if (word == "report") trial.streamed += text;
    if (word == "file") trial.files += text;
    if (word == "written") trial.report += text;
    if (word == "status") trial.exit_status = static_cast<std::uint8_t>(value_of(argument));
    if (word == "crash") trial.exited = false;
  }
  return trial;
}

void play(const ScriptStep& step, const Command& command, Cutter cut, ReportReader& reader) {
  if (step.word == "event") return reader.on_report(hook_event(step));
  if (step.word == "report" && !command.streams_report) {
    // These are events, which arrive one at a time.
    return LineSplitter().feed(step.text, [&](std::string_view event) { reader.on_report(event); });
  }
  for (const std::string_view piece : step.text.empty() ? std::vector<std::string_view>() : cut(step.text)) {
    if (step.word == "out") reader.on_output(Stream::out, piece);
    if (step.word == "err") reader.on_output(command.merges_streams ? Stream::out : Stream::err, piece);
    if (step.word == "report") reader.on_report(piece);
    if (step.word == "file") reader.on_file(0, piece);
  }
}

// Describes all that the reader found.
std::string read_run(const Framework& framework, const Subject& subject, const Run& run, const ScriptSteps& steps,
                     Cutter cut) {
  const Command command = framework.select(subject, run);
  testing::RecordingLog log(run.cases.size());
  const auto reader = framework.read(subject, run, log);
  for (const ScriptStep& step : steps) play(step, command, cut, *reader);
  const Trial trial = trial_of(steps);
  ProcessEnded end{.ending = trial.exited ? Ending::exited : Ending::crashed,
                   .exit_status = trial.exit_status,
                   .clean_status = trial.exit_status == 0,
                   .progress = reader->progress(!trial.report.empty())};
  if (trial.exited && subject.preloaded) reader->on_main_returned();
  reader->finish(trial.report, end);

  std::string found =
      fmt::format("ending {}, progress {}, clean {}, broke {}: {}\n", static_cast<int>(end.ending),
                  static_cast<int>(end.progress), end.clean_status, reader->broke_over_report(), end.detail);
  for (const testing::RecordedCase& one : log.cases) {
    found += fmt::format("case {}: started {}, outcome {} {}\nout: {}\nerr: {}\n", one.name, one.started,
                         one.outcome ? static_cast<int>(*one.outcome) : -1, one.skip_reason, one.out, one.err);
    for (const Failure& failure : one.failures) found += "failure: " + failure.text + '\n';
  }
  return found;
}

// As the controller would choose them. Empty if nothing would run.
std::vector<CaseId> cases_to_run(const Listing& listing, bool only_first) {
  using Result = Recognised::Result;
  if (listing.result == Result::one_case || listing.result == Result::self_listing) return {{"program"}};
  std::vector<CaseId> cases;
  for (const ListedCase& one : listing.cases) {
    const bool can_run = one.availability == Availability::runnable || one.availability == Availability::runs_alone;
    if (can_run && !(only_first && !cases.empty())) cases.push_back(one.id);
  }
  return cases;
}

void test_adapter(const Framework& framework, std::string_view input) {
  const Script script(input);
  const Program program{.path = "program",
                        .arguments = script.settings("argument"),
                        .environment = script.settings("variable"),
                        .console = {"^start (.*)", "^pass ?(.*)", "^fail ?(.*)", "^skip ?(.*)", "^done"},
                        .keep_arguments = script.has("ctest")};
  static const ProgramImage no_image("");
  Environment environment;
  environment.apply(program.environment);
  const Subject subject{program, no_image, environment, !script.has("unloaded"), "/dev/null", "/dev/null"};

  // The last process that lists stands for a few further ones.
  constexpr std::size_t most_starts = 6;
  std::size_t starts = 0;
  const Listing listing = framework.list(subject, [&](const Command& /*command*/) {
    return script.listings.empty() || starts == most_starts
               ? Trial()
               : trial_of(script.listings[std::min(starts++, script.listings.size() - 1)]);
  });
  const Run run{.program = program,
                .dialect = listing.dialect,
                .cases = cases_to_run(listing, script.has("one")),
                .whole_program = !script.has("one"),
                .supervision = {.output_limit = 1024}};
  if (run.cases.empty()) return;
  (void)framework.describe(subject, {run});
  require_same_in_pieces([&](Cutter cut) { return read_run(framework, subject, run, script.run, cut); });
}

const std::vector<Target> framework_targets = [] {
  std::vector<Target> targets;
  for (const FrameworkTraits& traits : all_frameworks) {
    targets.emplace_back(std::string(traits.name),
                         [&](std::string_view input) { test_adapter(*framework_named(traits.name), input); });
  }
  return targets;
}();

}  // namespace
}  // namespace cordon::fuzz
