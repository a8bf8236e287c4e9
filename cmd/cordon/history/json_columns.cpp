#include "history/json_columns.hpp"

#include <nlohmann/json.hpp>
#include <type_traits>

namespace cordon {
namespace {

using Json = nlohmann::json;

template <typename T, typename Plain>
concept MaybeConst = std::is_same_v<std::remove_const_t<T>, Plain>;

// Each type's keys are listed once, for writing and for reading. A released key keeps its name and meaning.
void each_key(MaybeConst<Frame> auto& frame, auto key) {
  key("function", frame.function);
  key("file", frame.file);
  key("line", frame.line);
  key("module", frame.module);
  key("offset", frame.offset);
  key("inlined", frame.inlined);
  key("cycle", frame.cycle);
  key("repeats", frame.repeats);
  key("omitted_after", frame.omitted_after);
}

void each_key(MaybeConst<Stack> auto& stack, auto key) {
  key("title", stack.title);
  key("frames", stack.frames);
}

void each_key(MaybeConst<LeakedProcess> auto& process, auto key) {
  key("pid", process.pid);
  key("command", process.command);
}

void each_key(MaybeConst<StageResult> auto& stage, auto key) {
  key("stage", stage.stage);
  key("response", stage.response);
  key("duration", stage.duration);
}

void each_key(MaybeConst<Attempt> auto& attempt, auto key) {
  key("has_sanitizer_report", attempt.verdict.has_sanitizer_report);
  key("stacks", attempt.stacks);
  key("why_no_stack", attempt.why_no_stack);
  key("leaked", attempt.leaked);
  key("artifacts", attempt.artifacts);
  key("stages", attempt.stages);
  key("check", attempt.check);
}

void each_key(MaybeConst<CaseResult> auto& result, auto key) {
  key("tags", result.tags);
  key("flaky", result.flaky);
  key("notes", result.notes);
  key("quarantine", result.quarantine);
  key("order", result.order);
  key("provisional", result.is_provisional);
  key("reported", result.is_reported);
  key("entry_size", result.entry_size);
  key("ends_entry", result.ends_entry);
}

void each_key(MaybeConst<Bucket> auto& bucket, auto key) {
  key("id", bucket.id);
  key("diagnosis", bucket.diagnosis);
  key("place", bucket.place);
  key("state", bucket.state);
  key("first_seen", bucket.first_seen);
}

void each_key(MaybeConst<FileBuild> auto& file, auto key) {
  key("path", file.path);
  key("build", file.build);
  key("made_by_run", file.is_made_by_run);
}

void each_key(MaybeConst<SuiteBuild> auto& one, auto key) {
  key("suite", one.suite);
  key("build", one.build);
}

void each_key(MaybeConst<StepDown> auto& step_down, auto key) {
  key("program", step_down.program);
  key("build", step_down.build);
  key("aids", step_down.aids);
}

void each_key(MaybeConst<SuiteRemark> auto& remark, auto key) {
  key("suite", remark.suite);
  key("text", remark.text);
}

void each_key(MaybeConst<ShardMark> auto& shard, auto key) {
  key("index", shard.index);
  key("count", shard.count);
  key("split", shard.split);
  key("may_be_empty", shard.may_be_empty);
}

void each_key(MaybeConst<RunRecord> auto& run, auto key) {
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
  key("plan", run.plan);
  key("files", run.files);
  key("buckets_before", run.buckets_before);
  key("begun_setups", run.begun_setups);
  key("planned_suites", run.planned_suites);
  key("shard_builds", run.shard_builds);
}

template <typename T>
constexpr bool is_list = false;
template <typename T>
constexpr bool is_list<std::vector<T>> = true;

template <typename T>
constexpr bool is_optional = false;
template <typename T>
constexpr bool is_optional<std::optional<T>> = true;

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

using Date = std::chrono::system_clock::time_point;

template <typename T>
bool is_default(const T& value) {
  if constexpr (is_list<T>) {
    return value.empty();
  } else if constexpr (std::equality_comparable<T> && (!std::is_enum_v<T> || std::is_same_v<T, Check>)) {
    return value == T{};
  } else {
    return false;
  }
}

// Null for a struct with nothing to say.
template <typename T>
Json written(const T& value) {
  Json json;
  if constexpr (Scalar<T>) {
    json = value;
  } else if constexpr (is_optional<T>) {
    json = *value;
  } else if constexpr (std::is_same_v<T, Date>) {
    json = stored_time(value);
  } else if constexpr (std::is_same_v<T, Duration>) {
    json = value.count();
  } else if constexpr (std::is_enum_v<T>) {
    json = name_of(value);
  } else if constexpr (std::is_same_v<T, Counts>) {
    for (const Status status : all_statuses) json[std::string(name_of(status))] = value[status];
  } else if constexpr (is_list<T>) {
    for (const auto& item : value) json.push_back(written(item));
  } else {
    each_key(value, [&](const char* key, const auto& member) {
      if (!is_default(member)) json[key] = written(member);
    });
  }
  return json;
}

template <typename T>
void read(const Json& json, T& value) {
  if constexpr (Scalar<T>) {
    json.get_to(value);
  } else if constexpr (is_optional<T>) {
    json.get_to(value.emplace());
  } else if constexpr (std::is_same_v<T, Date> || std::is_same_v<T, Duration>) {
    value = T(Duration(json.get<std::int64_t>()));
  } else if constexpr (std::is_enum_v<T>) {
    value = named<T>(json.get<std::string>());
  } else if constexpr (std::is_same_v<T, Counts>) {
    for (const Status status : all_statuses)
      value.add(status, json.value(std::string(name_of(status)), std::size_t{0}));
  } else if constexpr (is_list<T>) {
    for (const Json& item : json) read(item, value.emplace_back());
  } else {
    each_key(value, [&](const char* key, auto& member) {
      if (const auto found = json.find(key); found != json.end()) read(*found, member);
    });
  }
}

std::string text_of(const Json& json) {
  return json.is_null() ? "" : json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <typename T>
void read_text(std::string_view details, T& value) {
  try {
    if (!details.empty()) read(Json::parse(details), value);
  } catch (const Json::exception& error) {
    throw StoreError(std::string("it is damaged: ") + error.what());
  }
}

}  // namespace

std::string details_of(const Attempt& attempt) { return text_of(written(attempt)); }
std::string details_of(const CaseResult& result) { return text_of(written(result)); }
std::string details_of(const RunRecord& run) { return text_of(written(run)); }

void read_details(std::string_view details, Attempt& attempt) { read_text(details, attempt); }
void read_details(std::string_view details, CaseResult& result) { read_text(details, result); }
void read_details(std::string_view details, RunRecord& run) { read_text(details, run); }

}  // namespace cordon
