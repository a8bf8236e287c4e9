// The keys of the JSON report, for writing it and for reading it back. The event stream has them too.
#pragma once

#include <functional>

#include "base/text.hpp"
#include "model/json_mapping.hpp"
#include "report/output.hpp"

namespace cordon {

struct ReportKeys : SharedKeys {
  using Json = nlohmann::ordered_json;
  using Date = std::chrono::system_clock::time_point;
  static constexpr bool keeps_marked_keys = true;
  static constexpr int version = 1;

  // For writing only: a report names a module without its folder.
  static void keys(std::same_as<const Frame> auto& frame, auto key) {
    Frame shown = frame;
    shown.module = file_name(frame.module);
    SharedKeys::keys(shown, key);
  }
  static void keys(MaybeConst<StageResult> auto& stage, auto key) {
    key("stage", stage.stage, always);
    key("response", stage.response, always);
    key("seconds", stage.duration, always);
  }
  static void keys(MaybeConst<Attempt> auto& attempt, auto key) {
    const bool ran = attempt.launch.route != Route::none;
    key("status", attempt.verdict.status);
    key("check", attempt.check);
    key("cause", attempt.verdict.cause);
    key("stage", attempt.verdict.stage);
    key("seconds", attempt.duration, always);
    key("cpu_seconds", attempt.usage.cpu_time);
    key("peak_memory", attempt.usage.peak_memory);
    key("message", attempt.verdict.message);
    key("stdout", attempt.out, ran);
    key("stderr", attempt.err, ran);
    key("bucket", attempt.bucket);
    key("launch", attempt.launch.route);
    key("launch_reason", attempt.launch.reason);
    key("leaked", attempt.leaked);
    key("stacks", attempt.stacks);
    key("stages", attempt.stages);
    key("properties", attempt.properties);
    key("artifacts", attempt.artifacts);
    key("core", attempt.core);
    key("why_no_stack", attempt.why_no_stack);
  }
  // These follow the case's name and the keys of its deciding attempt.
  static void keys(MaybeConst<CaseResult> auto& result, auto key) {
    key("flaky", result.flaky, always);
    key("fail_on_flaky", result.fails_as_flaky);
    key("file", result.file);
    key("line", result.line);
    key("tags", result.tags);
    key("quarantine", result.quarantine);
    key("notes", result.notes);
    key("order", result.order);
  }
  // Cases and suites are not listed here, because they are written one at a time.
  static void keys(MaybeConst<SuiteResult> auto& suite, auto key) {
    key("name", suite.name, always);
    key("status", suite_status(suite.counts()));
    key("framework", suite.framework);
    key("exit_status_only", suite.why_exit_status_only);
    key("variant", suite.variant);
    key("counts", suite.counts());
    key("filtered_out", suite.filtered_out);
  }
  static void keys(MaybeConst<RunResult> auto& run, auto key) {
    key("counts", run.counts());
    key("unchanged", run.unchanged);
    key("started", run.started, always);
    key("seconds", run.duration, always);
    key("exit_status", exit_status(run), always);
    key("variant", run.variant);
    key("shard", run.shard);
    key("signal", run.signal);
    key("notices", run.notices);
    key("buckets", run.buckets);
  }

  static Json encode(Duration duration) { return seconds_of(duration); }
  static Json encode(Date date) { return utc_timestamp(date); }
  static Json encode(const Counts& counts);
  static Json encode(const Bucket& bucket);
  static Json encode(const ThinVector<Property>& properties);
  // These throw std::out_of_range.
  static void decode(const nlohmann::json& json, Duration& duration);
  static void decode(const nlohmann::json& json, Date& date);
  static void decode(const nlohmann::json& json, Status& status);
  static void decode(const nlohmann::json& json, ThinVector<Property>& properties);
};

using ReportMapping = JsonMapping<ReportKeys>;

// Writes an object that is not empty, with one more member at its end.
void write_with_member(const ReportKeys::Json& head, std::string_view key, Output& output,
                       const std::function<void()>& write_value);
// On one line.
void write_json_case(const CaseResult& result, Output& output);

}  // namespace cordon
