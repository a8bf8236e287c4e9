#include "report/gtest_report.hpp"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <sstream>

#include "base/text.hpp"
#include "report/stack_text.hpp"

namespace cordon {
namespace {

using GtestJson = nlohmann::ordered_json;

enum class GtestOutcome : std::uint8_t { passed, failed, skipped, disabled };

GtestOutcome gtest_outcome_of(const CaseResult& result) {
  if (is_bad(result.status()) || result.fails_as_flaky) return GtestOutcome::failed;
  if (result.status() == Status::passed) return GtestOutcome::passed;
  return result.attempt().launch.route == Route::none ? GtestOutcome::disabled : GtestOutcome::skipped;
}

std::string failure_message(const CaseResult& result) {
  if (result.fails_as_flaky) return "it passed only on a retry";
  const Verdict& verdict = result.attempt().verdict;
  return verdict.message.empty() ? std::string(name_of(verdict.status)) : verdict.message;
}

std::string failure_details(const CaseResult& result) {
  const std::string stacks = whole_stacks(result.attempt().stacks);
  return failure_message(result) + (stacks.empty() ? "" : "\n" + stacks);
}

// A suite of GoogleTest's, or all of them.
struct GtestGroup {
  std::string name;
  std::vector<GtestCase> cases;  // named without their suite

  [[nodiscard]] std::ptrdiff_t count(GtestOutcome outcome) const {
    return std::ranges::count(cases, outcome, [](const GtestCase& one) { return gtest_outcome_of(*one.result); });
  }
  [[nodiscard]] Duration length() const {
    Duration sum{};
    for (const GtestCase& one : cases) sum += one.result->attempt().duration;
    return sum;
  }
};

std::vector<GtestGroup> gtest_suites_of(std::span<const GtestCase> cases) {
  std::vector<GtestGroup> suites;
  std::map<std::string, std::size_t> places;
  for (const auto& [name, result] : cases) {
    const std::size_t dot = name.find('.');
    const auto [place, is_new] = places.try_emplace(name.substr(0, dot), suites.size());
    if (is_new) suites.push_back({place->first});
    suites[place->second].cases.push_back({dot == std::string::npos ? name : name.substr(dot + 1), result});
  }
  return suites;
}

std::string gtest_seconds(Duration length) { return fmt::format("{:.3f}", seconds_of(length)); }

std::string start_of(const CaseResult& result, const RunResult& run) {
  return utc_timestamp(run.started + duration_cast<std::chrono::system_clock::duration>(result.attempt().started));
}

void set_text(pugi::xml_node element, const char* attribute, std::string_view bytes) {
  element.append_attribute(attribute) = printable_block(bytes).c_str();
}

pugi::xml_node add_group(pugi::xml_node parent, const char* tag, const GtestGroup& group, const RunResult& run) {
  pugi::xml_node element = parent.append_child(tag);
  set_text(element, "name", group.name);
  element.append_attribute("tests") = group.cases.size();
  element.append_attribute("failures") = group.count(GtestOutcome::failed);
  element.append_attribute("disabled") = group.count(GtestOutcome::disabled);
  if (parent.type() == pugi::node_element) element.append_attribute("skipped") = group.count(GtestOutcome::skipped);
  element.append_attribute("errors") = 0;
  set_text(element, "time", gtest_seconds(group.length()));
  set_text(element, "timestamp", utc_timestamp(run.started));
  return element;
}

void add_testcase(pugi::xml_node parent, const GtestGroup& suite, const GtestCase& one, const RunResult& run) {
  const CaseResult& result = *one.result;
  const GtestOutcome outcome = gtest_outcome_of(result);
  const bool is_disabled = outcome == GtestOutcome::disabled;
  pugi::xml_node element = parent.append_child("testcase");
  set_text(element, "name", one.name);
  set_text(element, "file", result.file.str());
  element.append_attribute("line") = result.line;
  set_text(element, "status", is_disabled ? "notrun" : "run");
  set_text(element, "result", is_disabled ? "suppressed" : outcome == GtestOutcome::skipped ? "skipped" : "completed");
  set_text(element, "time", gtest_seconds(result.attempt().duration));
  set_text(element, "timestamp", start_of(result, run));
  set_text(element, "classname", suite.name);
  if (outcome == GtestOutcome::failed) {
    const pugi::xml_node failure = element.append_child("failure");
    set_text(failure, "message", failure_message(result));
    set_text(failure, "type", "");
    failure.text() = printable_block(failure_details(result)).c_str();
  }
  if (outcome == GtestOutcome::skipped)
    set_text(element.append_child("skipped"), "message", result.attempt().verdict.message);
  if (result.attempt().properties.empty()) return;
  pugi::xml_node list = element.append_child("properties");
  for (const auto& [name, value] : result.attempt().properties) {
    const pugi::xml_node property = list.append_child("property");
    set_text(property, "name", name);
    set_text(property, "value", value);
  }
}

GtestJson json_of(const GtestGroup& group, const RunResult& run) {
  return {{"name", group.name},
          {"tests", group.cases.size()},
          {"failures", group.count(GtestOutcome::failed)},
          {"disabled", group.count(GtestOutcome::disabled)},
          {"errors", 0},
          {"timestamp", utc_timestamp(run.started)},
          {"time", gtest_seconds(group.length()) + "s"}};
}

GtestJson json_of(const GtestGroup& suite, const GtestCase& one, const RunResult& run) {
  const CaseResult& result = *one.result;
  const GtestOutcome outcome = gtest_outcome_of(result);
  const bool is_disabled = outcome == GtestOutcome::disabled;
  GtestJson object{{"name", one.name},
                   {"file", result.file.str()},
                   {"line", result.line},
                   {"status", is_disabled ? "NOTRUN" : "RUN"},
                   {"result", is_disabled                        ? "SUPPRESSED"
                              : outcome == GtestOutcome::skipped ? "SKIPPED"
                                                                 : "COMPLETED"},
                   {"timestamp", start_of(result, run)},
                   {"time", gtest_seconds(result.attempt().duration) + "s"},
                   {"classname", suite.name}};
  if (outcome == GtestOutcome::failed)
    object["failures"].push_back({{"failure", failure_details(result)}, {"type", ""}});
  for (const auto& [name, value] : result.attempt().properties) object.emplace(name, value);
  return object;
}

}  // namespace

std::string gtest_xml(std::span<const GtestCase> cases, const RunResult& run) {
  pugi::xml_document document;
  const pugi::xml_node root = add_group(document, "testsuites", {"AllTests", {cases.begin(), cases.end()}}, run);
  for (const GtestGroup& suite : gtest_suites_of(cases)) {
    const pugi::xml_node element = add_group(root, "testsuite", suite, run);
    for (const GtestCase& one : suite.cases) add_testcase(element, suite, one, run);
  }
  std::ostringstream text;
  document.save(text, "  ", pugi::format_indent | pugi::format_no_declaration);
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + text.str();
}

std::string gtest_json(std::span<const GtestCase> cases, const RunResult& run) {
  GtestJson root = json_of({"AllTests", {cases.begin(), cases.end()}}, run);
  GtestJson& suites = root["testsuites"] = GtestJson::array();
  for (const GtestGroup& suite : gtest_suites_of(cases)) {
    GtestJson& object = suites.emplace_back(json_of(suite, run));
    for (const GtestCase& one : suite.cases) object["testsuite"].push_back(json_of(suite, one, run));
  }
  return root.dump(2, ' ', false, GtestJson::error_handler_t::replace) + '\n';
}

}  // namespace cordon
