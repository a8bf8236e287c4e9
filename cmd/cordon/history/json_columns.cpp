#include "history/json_columns.hpp"

#include <boost/locale/encoding_utf.hpp>

#include "model/json_mapping.hpp"

namespace cordon {
namespace {

// Stages, attempts, cases and runs have other keys here than in the JSON report. Most of their fields are SQL columns,
// `resume` needs fields that the report lacks, and times are exact nanoseconds.
struct HistoryKeys : SharedKeys {
  using Json = nlohmann::json;
  using Date = std::chrono::system_clock::time_point;
  static constexpr bool keeps_marked_keys = false;

  static void keys(MaybeConst<StageResult> auto& stage, auto key) {
    key("stage", stage.stage);
    key("response", stage.response);
    key("duration", stage.duration);
  }
  static void keys(MaybeConst<Attempt> auto& attempt, auto key) {
    key("has_sanitizer_report", attempt.verdict.has_sanitizer_report);
    key("stacks", attempt.stacks);
    key("why_no_stack", attempt.why_no_stack);
    key("leaked", attempt.leaked);
    key("artifacts", attempt.artifacts);
    key("core", attempt.core);
    key("stages", attempt.stages);
    key("check", attempt.check);
    key("properties", attempt.properties);
  }
  static void keys(MaybeConst<CaseResult> auto& result, auto key) {
    key("tags", result.tags);
    key("flaky", result.flaky);
    key("fail_on_flaky", result.fails_as_flaky);
    key("notes", result.notes);
    key("quarantine", result.quarantine);
    key("order", result.order);
    key("provisional", result.is_provisional);
    key("reported", result.is_reported);
    key("entry_size", result.entry_size);
    key("ends_entry", result.ends_entry);
  }
  static void keys(MaybeConst<FileBuild> auto& file, auto key) {
    key("path", file.path);
    key("build", file.build);
    key("made_by_run", file.is_made_by_run);
  }
  static void keys(MaybeConst<StepDown> auto& step_down, auto key) {
    key("program", step_down.program);
    key("build", step_down.build);
    key("aids", step_down.aids);
  }
  static void keys(MaybeConst<SuiteRemark> auto& remark, auto key) {
    key("suite", remark.suite);
    key("text", remark.text);
  }
  static void keys(MaybeConst<BucketOpener> auto& opener, auto key) {
    key("bucket", opener.bucket);
    key("suite", opener.suite);
    key("name", opener.name);
  }
  static void keys(MaybeConst<RunRecord> auto& run, auto key) {
    key("shuffle_seed", run.shuffle_seed);
    key("slots", run.slots);
    key("counts", run.counts);
    key("signal", run.result.signal);
    key("notices", run.result.notices);
    key("buckets", run.result.buckets);
    key("broken", run.result.broken);
    key("may_be_empty", run.result.may_be_empty);
    key("shard", run.result.shard);
    key("cut_short", run.result.was_cut_short);
    key("step_downs", run.result.step_downs);
    key("exit_status_only", run.exit_status_only);
    key("bucket_openers", run.bucket_openers);
    key("unchanged", run.result.unchanged);
    key("plan", run.plan);
    key("files", run.files);
    key("buckets_before", run.buckets_before);
    key("begun_setups", run.begun_setups);
    key("planned_suites", run.planned_suites);
    key("shard_builds", run.result.shard_builds);
  }

  // A JSON string cannot hold text that is not UTF-8, such as some paths. That is stored as an array of its bytes.
  static Json encode(const std::string& text) {
    if (boost::locale::conv::utf_to_utf<char>(text) == text) return text;
    return std::vector<std::uint8_t>(text.begin(), text.end());
  }
  static Json encode(Duration duration) { return duration.count(); }
  static Json encode(Date date) { return stored_time(date); }
  static Json encode(const Counts& counts) {
    Json json;
    for (const Status status : all_statuses) json[std::string(name_of(status))] = counts[status];
    return json;
  }
  static void decode(const Json& json, std::string& text) {
    if (!json.is_array()) return void(json.get_to(text));
    const auto bytes = json.get<std::vector<std::uint8_t>>();
    text.assign(bytes.begin(), bytes.end());
  }
  static void decode(const Json& json, Duration& duration) { duration = Duration(json.get<std::int64_t>()); }
  static void decode(const Json& json, Date& date) { date = date_of(json.get<std::int64_t>()); }
  static void decode(const Json& json, Counts& counts) {
    for (const Status status : all_statuses)
      counts.add(status, json.value(std::string(name_of(status)), std::size_t{0}));
  }
};

using HistoryMapping = JsonMapping<HistoryKeys>;

std::string column_text(const auto& value) {
  const nlohmann::json json = HistoryMapping::write(value);
  return json.is_null() ? "" : HistoryMapping::text_of(json);
}

void read_column(std::string_view details, auto& value) {
  try {
    if (!details.empty()) HistoryMapping::read(nlohmann::json::parse(details), value);
  } catch (const nlohmann::json::exception& error) {
    throw StoreError(std::string("it is damaged: ") + error.what());
  }
}

}  // namespace

std::string details_of(const Attempt& attempt) { return column_text(attempt); }
std::string details_of(const CaseResult& result) { return column_text(result); }
std::string details_of(const RunRecord& run) { return column_text(run); }

void read_details(std::string_view details, Attempt& attempt) { read_column(details, attempt); }
void read_details(std::string_view details, CaseResult& result) { read_column(details, result); }
void read_details(std::string_view details, RunRecord& run) { read_column(details, run); }

}  // namespace cordon
