#include "report/json_reader.hpp"

#include <fmt/format.h>

#include <cstring>
#include <ctime>
#include <nlohmann/json.hpp>

#include "base/usage_error.hpp"
#include "isolation/descriptor.hpp"

namespace cordon {
namespace {

// Not the ordered kind, which copies its members as it grows, and so recurses into deep ones.
using Parsed = nlohmann::json;

template <typename Value>
void read_key(const Parsed& object, const char* key, Value& into) {
  if (const auto found = object.find(key); found != object.end()) found->get_to(into);
}

std::string text_at(const Parsed& object, const char* key) { return object.value(key, ""); }

const Parsed::array_t& list_at(const Parsed& object, const char* key) {
  static const Parsed::array_t none;
  const auto found = object.find(key);
  return found == object.end() ? none : found->get_ref<const Parsed::array_t&>();
}

Duration time_at(const Parsed& object, const char* key) {
  constexpr double longest = 1e7;
  const double seconds = object.value(key, 0.0);
  if (seconds < 0 || seconds > longest)
    throw std::out_of_range(fmt::format("{} seconds is no time for a test", seconds));
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

std::chrono::system_clock::time_point date_at(const Parsed& object, const char* key) {
  std::tm parts{};
  if (strptime(text_at(object, key).c_str(), "%Y-%m-%dT%T", &parts) == nullptr) return {};
  return std::chrono::system_clock::from_time_t(timegm(&parts));
}

Stack stack_from(const Parsed& object) {
  Stack stack{text_at(object, "title")};
  for (const Parsed& item : list_at(object, "frames")) {
    Frame& frame = stack.frames.emplace_back(Frame{text_at(item, "function"), text_at(item, "file")});
    read_key(item, "line", frame.line);
    read_key(item, "module", frame.module);
    read_key(item, "offset", frame.offset);
    read_key(item, "inlined", frame.inlined);
    read_key(item, "cycle", frame.cycle);
    read_key(item, "repeats", frame.repeats);
    read_key(item, "omitted_after", frame.omitted_after);
  }
  return stack;
}

Attempt attempt_from(const Parsed& object) {
  const auto word = object.at("status").get<std::string>();
  const auto status = named(word, Status::unresolved);
  if (name_of(status) != word) throw std::out_of_range(fmt::format("'{}' is no status", word));
  Attempt attempt{{status, named<Cause>(text_at(object, "cause")), named<Stage>(text_at(object, "stage")),
                   text_at(object, "message")},
                  time_at(object, "seconds"),
                  text_at(object, "stdout"),
                  text_at(object, "stderr")};
  attempt.launch = {named<Route>(text_at(object, "launch")), text_at(object, "launch_reason")};
  attempt.check = named<Check>(text_at(object, "check"));
  attempt.usage.cpu_time = time_at(object, "cpu_seconds");
  read_key(object, "peak_memory", attempt.usage.peak_memory);
  read_key(object, "bucket", attempt.bucket);
  read_key(object, "artifacts", attempt.artifacts);
  read_key(object, "why_no_stack", attempt.why_no_stack);
  for (const Parsed& item : list_at(object, "leaked"))
    attempt.leaked.push_back({item.value("pid", 0), text_at(item, "command")});
  for (const Parsed& item : list_at(object, "stacks")) attempt.stacks.push_back(stack_from(item));
  for (const Parsed& item : list_at(object, "stages")) {
    attempt.stages.push_back({named<Stage>(text_at(item, "stage")),
                              named<StageResult::Response>(text_at(item, "response")), time_at(item, "seconds")});
  }
  return attempt;
}

CaseResult case_from(const Parsed& object) {
  CaseResult result{object.at("name").get<std::string>(), text_at(object, "file")};
  read_key(object, "line", result.line);
  read_key(object, "tags", result.tags);
  read_key(object, "flaky", result.flaky);
  read_key(object, "notes", result.notes);
  read_key(object, "order", result.order);
  if (object.contains("quarantine")) result.quarantine = text_at(object, "quarantine");
  for (const Parsed& item : list_at(object, "attempts")) result.attempts.push_back(attempt_from(item));
  Attempt deciding = attempt_from(object);
  const auto listed = std::ranges::find_if(result.attempts, [&](const Attempt& one) {
    return one.check == Check::none && one.verdict.status == deciding.verdict.status &&
           one.duration == deciding.duration;
  });
  result.deciding = static_cast<std::size_t>(listed - result.attempts.begin());
  result.attempts.resize(std::max(result.attempts.size(), result.deciding + 1));
  result.attempts[result.deciding] = std::move(deciding);
  return result;
}

RunResult run_from(const Parsed& report) {
  if (report.at("format") != 1) throw std::out_of_range("its format is not 1");
  RunResult run{.started = date_at(report, "started"), .duration = time_at(report, "seconds")};
  read_key(report, "signal", run.signal);
  read_key(report, "notices", run.notices);
  read_key(report, "variant", run.variant);
  if (const auto shard = report.find("shard"); shard != report.end()) {
    run.shard = {shard->at("index"), shard->at("count"), text_at(*shard, "split"), shard->value("may_be_empty", false)};
    if (run.shard.index == 0 || run.shard.index > run.shard.count)
      throw std::out_of_range("its shard is not one of its count");
  }
  for (const Parsed& item : list_at(report, "buckets")) {
    run.buckets.push_back({text_at(item, "id"), text_at(item, "diagnosis"), text_at(item, "place"),
                           named<Bucket::State>(text_at(item, "state")), date_at(item, "first_seen")});
  }
  for (const Parsed& item : report.at("suites").get_ref<const Parsed::array_t&>()) {
    SuiteResult& suite =
        run.suites.emplace_back(SuiteResult{item.at("name").get<std::string>(), text_at(item, "framework")});
    read_key(item, "filtered_out", suite.filtered_out);
    read_key(item, "exit_status_only", suite.why_exit_status_only);
    read_key(item, "variant", suite.variant);
    for (const Parsed& one : item.at("cases").get_ref<const Parsed::array_t&>()) suite.cases.push_back(case_from(one));
  }
  const int status = report.value("exit_status", exit_status(run));
  run.may_be_empty = status == 0;
  run.broken = status != 0 && status != 3 && exit_status(run) != status;
  return run;
}

ReportOrigin origin_from(const Parsed& report) {
  ReportOrigin origin{report.value("merged", false)};
  if (const auto shard = report.find("shard"); shard != report.end()) {
    for (const Parsed& item : list_at(*shard, "builds"))
      origin.builds.push_back({text_at(item, "suite"), text_at(item, "build")});
  }
  return origin;
}

}  // namespace

JsonReport read_json_report(const std::filesystem::path& file) {
  const std::optional<std::string> text = read_file(file);
  if (!text) throw UsageError(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)));
  const auto refusal = [&](const std::exception& error) {
    return UsageError(fmt::format("{} is not a JSON report of cordon's: {}", file.string(), error.what()));
  };
  try {
    const Parsed report = Parsed::parse(*text);
    return {file, run_from(report), origin_from(report)};
  } catch (const Parsed::exception& error) {
    throw refusal(error);
  } catch (const std::out_of_range& error) {
    throw refusal(error);
  }
}

}  // namespace cordon
