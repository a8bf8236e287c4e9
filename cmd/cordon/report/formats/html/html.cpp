// The HTML report: one page that draws itself from the run's data, which page/model.js describes.
// That data does not use the JSON report's keys, because it is made for display: text is printable and cut to a budget,
// frames are shared by number, and source lines are quoted.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <tuple>

#include "base/text.hpp"
#include "protocol/frames.hpp"
#include "protocol/short_names.hpp"
#include "report/format.hpp"
#include "report/formats/html/page.hpp"
#include "report/frame_text.hpp"
#include "report/places.hpp"
#include "report/source_lines.hpp"
#include "report/timeline.hpp"

namespace cordon {
namespace {

using PageData = nlohmann::json;

constexpr std::size_t longest_text = std::size_t{256} << 10U;
constexpr std::size_t shortest_cut_text = 256;
constexpr std::size_t text_budget = std::size_t{16} << 20U;
constexpr std::size_t history_shown = 30;

// Without a '<', nothing can end the script element or open a comment in it.
std::string script_text(const PageData& value) { return boost::replace_all_copy(value.dump(), "<", "\\u003c"); }

void put_text(PageData& object, const char* key, std::string_view bytes) {
  if (!bytes.empty()) object[key] = printable(bytes);
}

void put_all(PageData& object, const char* key, std::span<const std::string> texts) {
  for (const std::string& text : texts) object[key].push_back(printable(text));
}

std::string head_and_tail(std::string_view bytes, std::size_t limit) {
  if (bytes.size() <= limit) return printable_block(bytes);
  const std::string_view head = whole_characters(bytes, limit / 2);
  const std::string_view tail = bytes.substr(whole_characters(bytes, bytes.size() - (limit / 2)).size());
  return fmt::format("{}\n[{} left out of this page]\n{}", printable_block(head),
                     counted(bytes.size() - head.size() - tail.size(), "byte"), printable_block(tail));
}

// The length to which messages and output are cut, so that the page stays small enough to open.
// Bad attempts have a budget of their own, which passing cases cannot use up.
std::size_t text_limit(const RunResult& run, bool of_bad_attempts) {
  std::vector<std::size_t> sizes;
  for (const SuiteResult& suite : run.suites) {
    for (const CaseResult& result : suite.cases) {
      for (const Attempt& attempt : result.attempts) {
        if (is_bad(attempt.verdict.status) != of_bad_attempts) continue;
        sizes.insert(sizes.end(), {attempt.verdict.message.size(), attempt.out.size(), attempt.err.size()});
      }
    }
  }
  std::size_t limit = longest_text;
  for (; limit > shortest_cut_text; limit /= 2) {
    std::size_t total = 0;
    for (const std::size_t size : sizes) total += std::min(size, limit);
    if (total <= text_budget) break;
  }
  return limit;
}

void put_time(PageData& object, const char* key, std::chrono::system_clock::time_point time) {
  if (time != std::chrono::system_clock::time_point()) object[key] = utc_timestamp(time);
}

PageData describe_run(const RunResult& run) {
  PageData object{{"seconds", seconds_of(run.duration)}, {"exitStatus", exit_status(run)}, {"signal", run.signal}};
  put_time(object, "started", run.started);
  put_text(object, "variant", run.variant);
  if (run.unchanged) object["unchanged"] = *run.unchanged;
  put_all(object, "notices", run.notices);
  for (const SuiteResult& suite : run.suites) {
    object["suites"].push_back({{"name", printable(suite.name)}, {"filteredOut", suite.filtered_out}});
  }
  for (const Bucket& bucket : run.buckets) {
    PageData& one = object["buckets"].emplace_back(PageData{{"id", printable(bucket.id)}});
    put_text(one, "diagnosis", bucket.diagnosis);
    put_text(one, "place", bucket.place);
    put_time(one, "firstSeen", bucket.first_seen);
    if (one.contains("firstSeen")) one["state"] = name_of(bucket.state);  // only a history knows it
  }
  return object;
}

// Cases name their frames by number, since thousands of them may share a few.
class CaseDescriber {
 public:
  explicit CaseDescriber(const RunResult& run)
      : buckets_(run.buckets), bad_limit_(text_limit(run, true)), limit_(text_limit(run, false)) {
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
    if (!verdict.message.empty()) object["message"] = head_and_tail(verdict.message, limit);
    if (!attempt.out.empty()) object["stdout"] = head_and_tail(attempt.out.read(), limit);
    if (!attempt.err.empty()) object["stderr"] = head_and_tail(attempt.err.read(), limit);
    for (const LeakedProcess& process : attempt.leaked) {
      object["leaked"].push_back(fmt::format("{} {}", process.pid, printable(process.command)));
    }
    const Bucket* const bucket = find_bucket(buckets_, attempt.bucket);
    for (const Stack& stack : attempt.stacks)
      object["stacks"].push_back(describe(stack, bucket != nullptr ? bucket->place : ""));
    // A message can name any file, so only the case's own is quoted.
    for (const Place& place : places_in_message(verdict.message)) {
      if (result.file != place.file) continue;
      object["failedAt"] = number_of(Frame{"", place.file, place.line}, false);
      break;
    }
    return object;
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
        if (value_bytes_ > text_budget) return void(stack["valuesLeftOut"] = true);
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

  std::span<const Bucket> buckets_;
  std::size_t bad_limit_;
  std::size_t value_bytes_ = 0;
  std::size_t limit_;
  std::string folder_;
  SourceLines source_lines_;
  std::map<std::string, std::size_t> numbers_;
  PageData frames_ = PageData::array();
};

std::string spans_text(const RunResult& run) {
  const Timeline timeline = timeline_of(run);
  if (!timeline.is_recorded) return {};
  std::string text;
  for (const Span& span : timeline.spans) {
    text += fmt::format("{}[{},{},{},{}]", text.empty() ? "" : ",", span.attempt().slot, seconds_of(span.start),
                        span.case_number, span.attempt_index);
  }
  return text;
}

void write_html(const RunResult& run, Output& output) {
  output.write(page_before_data);
  output.write(R"({"run":)" + script_text(describe_run(run)) + R"(,"cases":[)");
  CaseDescriber describer(run);
  std::string_view separator = "\n";
  for (std::size_t suite = 0; suite < run.suites.size(); ++suite) {
    for (const CaseResult& result : run.suites[suite].cases) {
      output.write(std::exchange(separator, ",\n"));
      output.write(script_text(describer.describe(suite, result)));
    }
  }
  output.write("],\n\"frames\":" + script_text(describer.frames()) + ",\n\"spans\":[" + spans_text(run) + "]}");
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
