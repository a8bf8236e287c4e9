// The HTML report: one page that draws itself from the run's data, which page/model.js describes.
// That data does not use the JSON report's keys, because it is made for display: text is printable and cut to a budget,
// frames are shared by number, and source lines are quoted.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <boost/algorithm/string/replace.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "base/text.hpp"
#include "isolation/secrets.hpp"
#include "protocol/frames.hpp"
#include "protocol/short_names.hpp"
#include "report/format.hpp"
#include "report/formats/html/cut_text.hpp"
#include "report/formats/html/page.hpp"
#include "report/frame_text.hpp"
#include "report/places.hpp"
#include "report/source_lines.hpp"
#include "report/timeline.hpp"

namespace cordon {
namespace {

using PageData = nlohmann::json;

constexpr std::size_t history_shown = 30;
constexpr std::size_t most_checks_quoted = 50;

// Without a '<', nothing can end the script element or open a comment in it.
std::string script_text(const PageData& value) { return boost::replace_all_copy(value.dump(), "<", "\\u003c"); }

void put_text(PageData& object, const char* key, std::string_view bytes) {
  if (!bytes.empty()) object[key] = printable(bytes);
}

void put_all(PageData& object, const char* key, std::span<const std::string> texts) {
  for (const std::string& text : texts) object[key].push_back(printable(text));
}

void put_output(PageData& object, const std::string& key, const SpooledText& output, std::size_t limit) {
  if (output.empty()) return;
  CutText cut = head_and_tail(output.read(), limit);
  object[key] = std::move(cut.text);
  if (cut.bytes_left_out > 0) object[key + "LeftOut"] = cut.bytes_left_out;
}

void put_time(PageData& object, const char* key, std::chrono::system_clock::time_point time) {
  if (time != std::chrono::system_clock::time_point()) object[key] = utc_timestamp(time);
}

// A message can name any file, and the page may be passed on. So only C and C++ sources are quoted.
bool is_source_file(const std::string& path) {
  static const RE2 source(R"(.*\.(?i:c|cc|cpp|cxx|c\+\+|cppm|cu|h|hh|hpp|hxx|h\+\+|cuh|inc|inl|ipp|tcc|tpp))",
                          RE2::Latin1);
  std::error_code missing;
  return RE2::FullMatch(std::filesystem::canonical(path, missing).string(), source);
}

// Meson, for one, names sources relative to the build folder.
std::string located(const std::string& file, const CaseCommands& commands) {
  const std::filesystem::path start = commands.folder;
  std::error_code unreadable;
  if (exists(start / file, unreadable)) return start / file;
  for (const std::string& path : commands.run.paths) {
    if (exists(start / path / file, unreadable)) return canonical(start / path / file, unreadable);
  }
  return file;
}

// The page may be passed on, as the history may.
CaseCommands without_secrets(CaseCommands commands) {
  const Secrets secrets;
  for (std::string& word : commands.run.options) secrets.mask(word);
  for (std::string& word : commands.run.program_arguments) secrets.mask(word);
  return commands;
}

// Without the variant that a merge has added.
std::string own_name(const SuiteResult& suite) {
  const std::string added = fmt::format(" [{}]", suite.variant);
  return suite.name.ends_with(added) ? suite.name.substr(0, suite.name.size() - added.size()) : suite.name;
}

PageData describe_run(const RunResult& run, const CaseCommands& commands, const Timeline& timeline) {
  PageData object{{"seconds", seconds_of(run.duration)}, {"exitStatus", exit_status(run)}, {"signal", run.signal}};
  put_time(object, "started", run.started);
  put_text(object, "variant", run.variant);
  if (run.unchanged) object["unchanged"] = *run.unchanged;
  if (run.is_merge) object["isMerge"] = true;
  if (timeline.is_recorded) object["hasStartTimes"] = true;
  if (commands.run.paths.empty()) object["lacksPaths"] = true;
  put_all(object, "notices", run.notices);
  for (const SuiteResult& suite : run.suites) {
    object["suites"].push_back({{"name", printable(suite.name)}, {"filteredOut", suite.filtered_out}});
    put_text(object["suites"].back(), "variant", suite.variant);
  }
  for (const Bucket& bucket : run.buckets) {
    PageData& one = object["buckets"].emplace_back(PageData{{"id", printable(bucket.id)}});
    put_text(one, "diagnosis", bucket.diagnosis);
    put_text(one, "place", bucket.place);
    if (!commands.debug.empty()) one["debug"] = commands.debug_bucket(bucket.id);
    put_time(one, "firstSeen", bucket.first_seen);
    if (one.contains("firstSeen")) one["state"] = name_of(bucket.state);  // only a history knows it
  }
  return object;
}

// Cases name their frames by number, since thousands of them may share a few.
class CaseDescriber {
 public:
  CaseDescriber(const RunResult& run, const CaseCommands& commands)
      : suites_(run.suites),
        buckets_(run.buckets),
        commands_(without_secrets(commands)),
        bad_limit_(text_limit(run, true)),
        limit_(text_limit(run, false)) {
    std::error_code folder_removed;
    folder_ = std::filesystem::current_path(folder_removed);
  }

  PageData describe(std::size_t suite, const CaseResult& result) {
    PageData object = PageData::object();
    object["suite"] = suite;
    object["name"] = printable(result.name);
    if (!result.file.empty()) object["declared"] = place_text({result.file, result.line}, folder_);
    if (result.deciding != 0) object["deciding"] = result.deciding;
    if (result.flaky) object["flaky"] = true;
    if (result.quarantine) object["quarantine"] = printable(*result.quarantine);
    // A result that a case reported by a call follows that case, and runs only with it.
    if (!result.is_reported) runnable_name_ = result.name;
    if (is_bad(result.status()) || result.flaky) {
      const std::string suite_name = own_name(suites_[suite]);
      object["commands"] = {{"rerun", commands_.rerun(suite_name, {&runnable_name_, 1})},
                            {"debug", commands_.debug_case(suite_name, runnable_name_)}};
    }
    put_all(object, "tags", result.tags);
    put_all(object, "notes", result.notes);
    for (const Attempt& attempt : result.attempts) object["attempts"].push_back(describe(result, attempt));
    for (const PastOutcome& past : std::span(result.history).first(std::min(result.history.size(), history_shown))) {
      PageData& history = object["history"];
      history.push_back(past.flaky ? all_statuses.size() : static_cast<std::size_t>(past.status));
      history.push_back(std::chrono::round<std::chrono::microseconds>(past.duration).count());
    }
    return object;
  }

  [[nodiscard]] const PageData& frames() const { return frames_; }

 private:
  PageData describe(const CaseResult& result, const Attempt& attempt) {
    const Verdict& verdict = attempt.verdict;
    PageData object = PageData::object();
    object["status"] = name_of(verdict.status);
    put_text(object, "check", name_of(attempt.check));
    put_text(object, "cause", name_of(verdict.cause));
    put_text(object, "stage", name_of(verdict.stage));
    put_text(object, "launch", name_of(attempt.launch.route));
    put_text(object, "launchReason", attempt.launch.reason);
    put_text(object, "bucket", attempt.bucket);
    put_text(object, "whyNoStack", attempt.why_no_stack);
    put_text(object, "artifacts", attempt.artifacts);
    put_text(object, "core", attempt.core);
    if (attempt.launch.route != Route::none) object["seconds"] = seconds_of(attempt.duration);
    const std::size_t limit = is_bad(verdict.status) ? bad_limit_ : limit_;
    if (!verdict.message.empty()) object["message"] = head_and_tail(verdict.message, limit).text;
    put_output(object, "stdout", attempt.out, limit);
    put_output(object, "stderr", attempt.err, limit);
    for (const LeakedProcess& process : attempt.leaked) {
      object["leaked"].push_back(fmt::format("{} {}", process.pid, printable(process.command)));
    }
    for (const Property& one : attempt.properties) {
      object["properties"].push_back(PageData::array({printable(one.name), head_and_tail(one.value, limit).text}));
    }
    const Bucket* const bucket = find_bucket(buckets_, attempt.bucket);
    for (const Stack& stack : attempt.stacks)
      object["stacks"].push_back(describe(stack, bucket != nullptr ? bucket->place : ""));
    add_failed_checks(result, attempt, object);
    return object;
  }

  // Each place in the message that has source lines, once, unless a stack quotes it.
  void add_failed_checks(const CaseResult& result, const Attempt& attempt, PageData& object) {
    if (attempt.verdict.message.empty()) return;
    std::set<Place> seen;
    for (const Stack& stack : attempt.stacks) {
      for (const Frame& frame : stack.frames) seen.insert({frame.file, frame.line});
    }
    for (const Place& place : places_in_message(attempt.verdict.message)) {
      const std::string file = located(place.file, commands_);
      if (!seen.insert({file, place.line}).second || (result.file != place.file && !is_source_file(file))) continue;
      const std::size_t number = number_of(Frame{"", file, place.line}, false);
      if (!frames_[number].contains("source")) continue;
      object["failedAt"].push_back(number);
      if (object["failedAt"].size() == most_checks_quoted) return;
    }
  }

  PageData describe(const Stack& stack, std::string_view blamed) {
    const std::vector<bool> foreign = foreign_frames(stack.frames);
    PageData numbers = PageData::array();
    for (std::size_t index = 0; index < stack.frames.size(); ++index) {
      numbers.push_back(number_of(stack.frames[index], foreign[index]));
    }
    PageData object{{"title", printable(stack.title)}, {"frames", std::move(numbers)}};
    if (const std::size_t index = blamed_frame(stack.frames, blamed); index < stack.frames.size())
      object["blamed"] = index;
    add_values(stack.frames, object);
    return object;
  }

  // They are kept by the frame's index in its stack, since they differ from case to case.
  void add_values(std::span<const Frame> frames, PageData& stack) {
    for (std::size_t index = 0; index < frames.size(); ++index) {
      for (const Variable& one : frames[index].values) {
        value_bytes_ += one.name.size() + one.type.size() + one.value.size();
        if (value_bytes_ > page_text_budget) return void(stack["valuesLeftOut"] = true);
        stack["values"][std::to_string(index)].push_back(
            {printable(one.name), name_of(one.kind), printable(one.type), printable(one.value)});
      }
    }
  }

  std::size_t number_of(const Frame& frame, bool foreign) {
    const std::string key =
        fmt::format("{}", fmt::join(std::tie(frame.function, frame.file, frame.line, frame.module, frame.offset,
                                             frame.inlined, frame.cycle, frame.repeats, frame.omitted_after, foreign),
                                    std::string_view("\0", 1)));
    const auto [known, is_new] = numbers_.try_emplace(key, frames_.size());
    if (is_new) frames_.push_back(describe(frame, foreign));
    return known->second;
  }

  PageData describe(const Frame& frame, bool foreign) {
    PageData object = PageData::object();
    put_text(object, "name", short_name(frame.function));
    object["place"] = frame.file.empty() ? fmt::format("{}+{:#x}", printable(file_name(frame.module)), frame.offset)
                                         : place_text({frame.file, frame.line}, folder_);
    if (foreign) object["foreign"] = true;
    if (frame.inlined) object["inlined"] = true;
    if (frame.repeats > 1) object["recursion"] = {{"cycle", frame.cycle}, {"repeats", frame.repeats}};
    if (frame.omitted_after > 0) object["omittedAfter"] = frame.omitted_after;
    const Excerpt excerpt = foreign ? Excerpt() : source_lines_.around(frame.file, frame.line);
    if (!excerpt.lines.empty()) {
      object["source"] = {{"first", excerpt.first_line}, {"line", frame.line}, {"lines", excerpt.lines}};
    }
    return object;
  }

  std::span<const SuiteResult> suites_;
  std::span<const Bucket> buckets_;
  CaseCommands commands_;
  std::string runnable_name_;
  std::size_t bad_limit_;
  std::size_t value_bytes_ = 0;
  std::size_t limit_;
  std::string folder_;
  SourceLines source_lines_;
  std::map<std::string, std::size_t> numbers_;
  PageData frames_ = PageData::array();
};

std::string spans_text(const Timeline& timeline) {
  std::string text;
  for (const Span& span : timeline.spans) {
    text += fmt::format("{}[{},{},{},{}]", text.empty() ? "" : ",", span.attempt().slot, seconds_of(span.start),
                        span.case_number, span.attempt_index);
  }
  return text;
}

void write_html(const RunResult& run, const CaseCommands& commands, Output& output) {
  const Timeline timeline = timeline_of(run);
  output.write(page_before_data);
  output.write(R"({"run":)" + script_text(describe_run(run, commands, timeline)) + R"(,"cases":[)");
  CaseDescriber describer(run, commands);
  std::string_view separator = "\n";
  for (std::size_t suite = 0; suite < run.suites.size(); ++suite) {
    for (const CaseResult& result : run.suites[suite].cases) {
      output.write(std::exchange(separator, ",\n"));
      output.write(script_text(describer.describe(suite, result)));
    }
  }
  output.write("],\n\"frames\":" + script_text(describer.frames()) + ",\n\"spans\":[" + spans_text(timeline) + "]}");
  output.write(page_after_data);
}

}  // namespace

const ReportFormat html_format{
    .option = "--html",
    .help = "Write a self-contained HTML report",
    .begins_with = "<!doctype html>.*<title>cordon report<",
    .write_run = write_html,
    .escapes = json_escapes,
    .needs_output = true,
    .needs_history = true,
};

}  // namespace cordon
