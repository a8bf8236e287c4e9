// The JUnit XML report, as Jenkins's junit-10 schema has it. The extended form adds what that schema forbids.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <pugixml.hpp>

#include "base/text.hpp"
#include "report/format.hpp"
#include "report/stack_text.hpp"

namespace cordon {
namespace {

constexpr std::size_t longest_message_attribute = 1000;

class StringWriter : public pugi::xml_writer {
 public:
  void write(const void* data, std::size_t size) override { text.append(static_cast<const char*>(data), size); }
  std::string text;
};

std::string xml_of(pugi::xml_node element, unsigned depth, unsigned flags = pugi::format_indent) {
  StringWriter writer;
  element.print(writer, "  ", flags, pugi::encoding_utf8, depth);
  return std::move(writer.text);
}

// Lets an element's children be written one at a time.
std::string opening_tag(pugi::xml_node childless, unsigned depth) {
  const std::string whole = xml_of(childless, depth, pugi::format_indent | pugi::format_no_empty_element_tags);
  return whole.substr(0, whole.rfind("</")) + '\n';
}

// pugixml escapes markup, but passes on bytes that XML forbids.
void set(pugi::xml_node element, const char* attribute, std::string_view bytes) {
  element.append_attribute(attribute) = printable(bytes).c_str();
}

void add_text(pugi::xml_node parent, const char* name, std::string_view bytes) {
  if (!bytes.empty()) parent.append_child(name).text() = printable_block(bytes).c_str();
}

// The schema allows three decimals at most.
void set_time(pugi::xml_node element, Duration duration) {
  set(element, "time", fmt::format("{:.3f}", seconds_of(duration)));
}

void set_counts(pugi::xml_node element, const Counts& counts) {
  element.append_attribute("tests") = counts.total();
  element.append_attribute("failures") = counts[Status::failed];
  element.append_attribute("errors") = counts[Status::unresolved] + counts[Status::blocked];
}

std::string evidence(const Attempt& attempt) {
  std::string text = attempt.verdict.message;
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  if (attempt.verdict.stage != Stage::unknown) text += fmt::format("stage: {}\n", name_of(attempt.verdict.stage));
  text += whole_stacks(attempt.stacks);
  if (!attempt.why_no_stack.empty()) text += fmt::format("no stack: {}\n", attempt.why_no_stack.str());
  return text;
}

pugi::xml_node add_verdict(pugi::xml_node testcase, const char* name, const Verdict& verdict) {
  pugi::xml_node element = testcase.append_child(name);
  const std::string_view type = verdict.cause == Cause::none ? name_of(verdict.status) : name_of(verdict.cause);
  set(element, "type", type);
  const std::string_view message =
      verdict.message.empty() ? type : whole_characters(verdict.message, longest_message_attribute);
  element.append_attribute("message") = printable_block(message).c_str();
  return element;
}

void add_output(pugi::xml_node parent, const Attempt& attempt) {
  add_text(parent, "system-out", attempt.out.read());
  add_text(parent, "system-err", attempt.err.read());
}

bool is_error(Status status) { return status == Status::unresolved || status == Status::blocked; }

// Writes an element as its children are added, since a repeated case has any number of them.
class StreamedElement {
 public:
  StreamedElement(pugi::xml_node childless, unsigned depth, Output& output)
      : element_(childless), depth_(depth), output_(output), opening_(opening_tag(childless, depth)) {}

  // Writes the children that it has now, and forgets them.
  void flush() {
    for (; !element_.first_child().empty(); element_.remove_child(element_.first_child()))
      output_.write(std::exchange(opening_, {}) + xml_of(element_.first_child(), depth_ + 1));
  }
  void close() {
    flush();
    output_.write(opening_.empty() ? fmt::format("{:{}}</{}>\n", "", 2 * depth_, element_.name())
                                   : xml_of(element_, depth_));
  }

 private:
  pugi::xml_node element_;
  unsigned depth_;
  Output& output_;
  std::string opening_;  // until it is written
};

void add_other_attempts(pugi::xml_node testcase, const CaseResult& result, StreamedElement& streamed) {
  const std::string outcome = is_bad(result.status()) ? "rerun" : "flaky";
  for (const Attempt& attempt : result.attempts) {
    const Status status = attempt.verdict.status;
    if (&attempt == &result.attempt() || attempt.check != Check::none) continue;
    if (status != Status::failed && !is_error(status)) continue;
    const std::string name = outcome + (is_error(status) ? "Error" : "Failure");
    const pugi::xml_node element = add_verdict(testcase, name.c_str(), attempt.verdict);
    add_text(element, "stackTrace", evidence(attempt));
    add_output(element, attempt);
    streamed.flush();
  }
}

struct JunitStyle {
  bool is_extended = false;
  std::string timestamp;
  std::string variant;
  std::string folder;  // GitLab links a case to its file, if that is relative to the checkout
};

// JUnit has no exit status, so a flaky case that fails the run must count as failed.
void count_cases(const SuiteResult& suite, Counts& counts) {
  for (const CaseResult& result : suite.cases) {
    if (!result.is_left_out()) counts.add(result.fails_as_flaky ? Status::failed : result.status());
  }
}

void set_declaration(pugi::xml_node testcase, const CaseResult& result, const std::string& folder) {
  const std::filesystem::path file = result.file.str();
  if (file.empty()) return;
  const std::filesystem::path inside = file.lexically_normal().lexically_relative(folder);
  set(testcase, "file", (inside.empty() || *inside.begin() == ".." ? file : inside).string());
  if (result.line != 0) testcase.append_attribute("line") = result.line;
}

void add_properties(pugi::xml_node testcase, const Attempt& attempt) {
  if (attempt.properties.empty()) return;
  pugi::xml_node list = testcase.append_child("properties");
  for (const auto& [name, value] : attempt.properties) {
    pugi::xml_node element = list.append_child("property");
    set(element, "name", name);
    element.append_attribute("value") = printable_block(value).c_str();
  }
}

void write_case(std::string_view suite, const CaseResult& result, const JunitStyle& style, Output& output) {
  const Attempt& attempt = result.attempt();
  pugi::xml_document document;
  const pugi::xml_node testcase = document.append_child("testcase");
  set(testcase, "name", result.name);
  set(testcase, "classname", suite);
  set_time(testcase, attempt.duration);
  if (style.is_extended) set_declaration(testcase, result, style.folder);
  StreamedElement streamed(testcase, 2, output);
  if (style.is_extended) add_properties(testcase, attempt);
  if (result.status() == Status::failed || is_error(result.status())) {
    const char* name = is_error(result.status()) ? "error" : "failure";
    std::string text = evidence(attempt);
    if (result.quarantine) text += fmt::format("in quarantine: {}\n", result.quarantine->str());
    for (const std::string& note : result.notes) text += fmt::format("note: {}\n", note);
    add_verdict(testcase, name, attempt.verdict).text() = printable_block(text).c_str();
  } else if (result.status() != Status::passed) {
    add_verdict(testcase, "skipped", attempt.verdict);
  } else if (result.fails_as_flaky) {
    const Verdict verdict{.status = Status::failed, .message = "it passed only on a retry, under --fail-on-flaky"};
    add_verdict(testcase, "failure", verdict).text() = verdict.message.c_str();
  }
  add_other_attempts(testcase, result, streamed);
  add_output(testcase, attempt);
  streamed.close();
}

void write_testsuite(const SuiteResult& suite, const JunitStyle& style, Output& output) {
  Counts counts;
  count_cases(suite, counts);
  if (counts.total() == 0) return;
  Duration total{};
  for (const CaseResult& result : suite.cases) total += result.attempt().duration;
  pugi::xml_document document;
  pugi::xml_node element = document.append_child("testsuite");
  set(element, "name", suite.name);
  set_counts(element, counts);
  element.append_attribute("skipped") = counts[Status::skipped] + counts[Status::filtered] + counts[Status::not_run];
  set_time(element, total);
  set(element, "timestamp", style.timestamp);
  if (!style.variant.empty()) set(element, "group", style.variant);
  output.write(opening_tag(element, 1));
  for (const CaseResult& result : suite.cases) {
    if (!result.is_left_out()) write_case(suite.name, result, style, output);
  }
  output.write("  </testsuite>\n");
}

// JUnit has no exit status. If the run went wrong although no case did, an extra case says so.
std::optional<SuiteResult> suite_for_run_error(const RunResult& run, const Counts& counts) {
  const bool shows_fault = counts[Status::failed] + counts[Status::unresolved] + counts[Status::blocked] > 0;
  if (shows_fault || (!run.broken && run.signal == 0)) return std::nullopt;
  std::vector<std::string> reasons = run.notices;
  if (run.signal != 0) reasons.insert(reasons.begin(), fmt::format("the run was cancelled by signal {}", run.signal));
  const Verdict verdict{.status = Status::unresolved, .message = fmt::to_string(fmt::join(reasons, "\n"))};
  return SuiteResult{.name = "cordon", .cases = {{.name = "the run as a whole", .attempts = {{verdict}}}}};
}

// Some CI servers fail a report that has no case at all.
std::optional<SuiteResult> suite_for_unchanged(const RunResult& run) {
  if (run.unchanged.value_or(0) == 0) return std::nullopt;
  const Verdict verdict{.status = Status::skipped,
                        .message = fmt::format("--changed left out {}", counted(*run.unchanged, "unchanged case"))};
  return SuiteResult{.name = "cordon --changed", .cases = {{.name = "unchanged cases", .attempts = {{verdict}}}}};
}

template <bool IsExtended>
void write_junit(const RunResult& run, const CaseCommands& /*commands*/, Output& output) {
  pugi::xml_document document;
  const pugi::xml_node root = document.append_child("testsuites");
  set(root, "name", run.variant.empty() ? "cordon" : "cordon " + run.variant);
  Counts counts;
  for (const SuiteResult& suite : run.suites) count_cases(suite, counts);
  const std::optional<SuiteResult> run_error = suite_for_run_error(run, counts);
  if (run_error) counts.add(Status::unresolved);
  const std::optional<SuiteResult> left_out = suite_for_unchanged(run);
  if (left_out) counts.add(Status::skipped);
  set_counts(root, counts);
  set_time(root, run.duration);
  output.write("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
  output.write(opening_tag(root, 0));
  std::error_code folder_removed;
  const JunitStyle style{IsExtended, utc_timestamp(run.started), run.variant,
                         std::filesystem::current_path(folder_removed)};
  for (const SuiteResult& suite : run.suites) write_testsuite(suite, style, output);
  if (left_out) write_testsuite(*left_out, style, output);
  if (run_error) write_testsuite(*run_error, style, output);
  output.write("</testsuites>\n");
}

template <bool IsExtended>
constexpr ReportFormat any_junit_format{
    .option = "--junit",
    .help = "Write a JUnit report",
    // Any runner's JUnit report counts, since cordon takes over its job.
    .begins_with = R"((<[?!][^>]*>\s*)*<testsuite)",
    .write_run = write_junit<IsExtended>,
    .escapes = xml_escapes,
    .needs_output = true,
};

}  // namespace

const ReportFormat junit_format = any_junit_format<false>;
const ReportFormat extended_junit_format = any_junit_format<true>;

}  // namespace cordon
