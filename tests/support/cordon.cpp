#include "support/cordon.hpp"

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace cordon::testing {
namespace {

using Json = nlohmann::json;

ReportedCase case_from(const Json& json) {
  ReportedCase one;
  for (const auto& item : json.items()) {
    one.keys[item.key()] = item.value().is_string() ? item.value().get<std::string>() : item.value().dump();
  }
  one.name = one["name"];
  one.verdict = one.status = one["status"];
  for (const char* key : {"cause", "stage"}) {
    if (json.contains(key)) one.verdict += " " + one[key];
  }
  one.message = one["message"];
  one.out = one["stdout"];
  one.err = one["stderr"];
  for (const Json& stack : json.value("stacks", Json::array())) {
    Stack& kept = one.stacks.emplace_back(Stack{stack.at("title")});
    for (const Json& frame : stack.at("frames")) {
      kept.frames.push_back(
          {frame.value("function", ""), frame.value("file", ""), frame.value("line", 0U), frame.value("module", "")});
      for (const Json& value : frame.value("values", Json::array())) {
        const auto kind = value.at("kind") == "local" ? Variable::Kind::local : Variable::Kind::argument;
        kept.frames.back().values.push_back({value.at("name"), kind, value.at("type"), value.at("value")});
      }
    }
  }
  for (const Json& attempt : json.value("attempts", Json::array())) {
    const std::string check = attempt.value("check", "");
    const std::string status = attempt.at("status");
    check.empty() ? one.attempts.push_back(status) : one.checks.push_back(check + " " + status);
  }
  if (one.attempts.size() == 1) one.attempts.clear();
  for (const Json& process : json.value("leaked", Json::array())) one.leaked.push_back(process.at("command"));
  return one;
}

}  // namespace

std::string cordon_path() {
  const char* const other = std::getenv("CORDON_UNDER_TEST");
  return other != nullptr ? other : CORDON_PATH;
}

std::string subject(const std::string& name) { return CORDON_SUBJECTS "/" + name; }

std::string ReportedCase::operator[](const std::string& key) const {
  const auto found = keys.find(key);
  return found == keys.end() ? "" : found->second;
}

bool ReportedCase::has_frame(std::string_view function) const {
  for (const Stack& stack : stacks) {
    for (const Frame& frame : stack.frames) {
      if (contains(frame.function, function) && !frame.file.empty() && frame.line > 0) return true;
    }
  }
  return false;
}

const ReportedCase& RunOutcome::operator[](const std::string& name) const {
  for (const ReportedSuite& suite : suites) {
    for (const ReportedCase& one : suite.cases) {
      if (one.name == name) return one;
    }
  }
  throw std::out_of_range("no case '" + name + "' in a run that printed:\n" + out + err);
}

Verdicts RunOutcome::verdicts() const {
  Verdicts all;
  for (const ReportedSuite& suite : suites) {
    for (const ReportedCase& one : suite.cases) all[one.name] = one.verdict;
  }
  return all;
}

Words cordon_command(const Words& arguments) {
  Words command{cordon_path(), "run", "--json", "report.json"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

RunOutcome outcome_of(const Workspace& workspace, Finished finished) {
  RunOutcome outcome{std::move(finished)};
  const std::string text = workspace.read("report.json");
  if (text.empty()) return outcome;
  remove(workspace.path() / "report.json");
  const Json report = Json::parse(text);
  for (const Json& suite : report.at("suites")) {
    ReportedSuite& kept =
        outcome.suites.emplace_back(ReportedSuite{suite.at("name"), suite.at("status"), suite.value("framework", "")});
    for (const Json& one : suite.at("cases")) kept.cases.push_back(case_from(one));
  }
  return outcome;
}

RunOutcome run_cordon(const Workspace& workspace, const Words& arguments, const Words& environment) {
  return outcome_of(workspace, workspace.execute(cordon_command(arguments), environment));
}

RunOutcome run_cordon(const Words& arguments, const Words& environment) {
  return run_cordon(Workspace(), arguments, environment);
}

}  // namespace cordon::testing
