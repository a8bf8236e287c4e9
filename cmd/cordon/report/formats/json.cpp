#include "report/formats/json.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace cordon {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

std::string text_of(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

// Absent means not applicable, so empty text and zero are left out.
void put(Json& object, const char* key, std::string_view text) {
  if (!text.empty()) object[key] = text;
}

void put(Json& object, const char* key, std::uint64_t number) {
  if (number != 0) object[key] = number;
}

Json describe(const Frame& frame) {
  Json object = Json::object();
  put(object, "function", frame.function);
  put(object, "file", frame.file);
  put(object, "line", frame.line);
  put(object, "module", file_name(frame.module));
  object["offset"] = frame.offset;
  if (frame.inlined) object["inlined"] = true;
  put(object, "cycle", frame.cycle);
  put(object, "repeats", frame.repeats);
  put(object, "omitted_after", frame.omitted_after);
  return object;
}

Json describe(const Stack& stack) {
  Json frames = Json::array();
  for (const Frame& frame : stack.frames) frames.push_back(describe(frame));
  return {{"title", stack.title}, {"frames", std::move(frames)}};
}

void add_attempt(Json& object, const Attempt& attempt) {
  const bool ran = attempt.launch.route != Route::none;
  object["status"] = name_of(attempt.verdict.status);
  put(object, "check", name_of(attempt.check));
  put(object, "cause", name_of(attempt.verdict.cause));
  put(object, "stage", name_of(attempt.verdict.stage));
  object["seconds"] = seconds_of(attempt.duration);
  if (attempt.usage.cpu_time > Duration::zero()) object["cpu_seconds"] = seconds_of(attempt.usage.cpu_time);
  put(object, "peak_memory", attempt.usage.peak_memory);
  put(object, "message", attempt.verdict.message);
  if (ran || !attempt.out.empty()) object["stdout"] = attempt.out;
  if (ran || !attempt.err.empty()) object["stderr"] = attempt.err;
  put(object, "bucket", attempt.bucket);
  put(object, "launch", name_of(attempt.launch.route));
  put(object, "launch_reason", attempt.launch.reason);
  for (const LeakedProcess& process : attempt.leaked) {
    object["leaked"].push_back(Json{{"pid", process.pid}, {"command", process.command}});
  }
  for (const Stack& stack : attempt.stacks) object["stacks"].push_back(describe(stack));
  for (const StageResult& stage : attempt.stages) {
    object["stages"].push_back(Json{{"stage", name_of(stage.stage)},
                                    {"response", name_of(stage.response)},
                                    {"seconds", seconds_of(stage.duration)}});
  }
  put(object, "artifacts", attempt.artifacts);
  put(object, "why_no_stack", attempt.why_no_stack);
}

Json describe(const CaseResult& result) {
  // An ordered object copies its members when it grows.
  constexpr std::size_t usual_keys = 18;
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(usual_keys);
  object["name"] = result.name;
  add_attempt(object, result.attempt());
  object["flaky"] = result.flaky;
  put(object, "file", result.file);
  put(object, "line", result.line);
  if (!result.tags.empty()) object["tags"] = result.tags;
  if (result.quarantine) object["quarantine"] = *result.quarantine;
  if (!result.notes.empty()) object["notes"] = result.notes;
  put(object, "order", result.order);
  if (result.attempts.size() > 1) {
    Json& attempts = object["attempts"];
    for (const Attempt& attempt : result.attempts) add_attempt(attempts.emplace_back(), attempt);
  }
  return object;
}

Json describe(const Counts& counts) {
  Json object = Json::object();
  for (const Status status : all_statuses) {
    if (counts[status] > 0) object[std::string(name_of(status))] = counts[status];
  }
  return object;
}

Json describe(const Bucket& bucket) {
  Json object{{"id", bucket.id}, {"diagnosis", bucket.diagnosis}};
  put(object, "place", bucket.place);
  if (bucket.first_seen == std::chrono::system_clock::time_point()) return object;
  object["state"] = name_of(bucket.state);
  object["first_seen"] = utc_timestamp(bucket.first_seen);
  return object;
}

void add_totals(Json& object, const RunResult& run) {
  object["counts"] = describe(run.counts());
  object["started"] = utc_timestamp(run.started);
  object["seconds"] = seconds_of(run.duration);
  object["exit_status"] = exit_status(run);
  put(object, "variant", run.variant);
  if (run.shard.index != 0)
    object["shard"] = {{"index", run.shard.index}, {"count", run.shard.count}, {"split", run.shard.split}};
  if (run.shard.may_be_empty) object["shard"]["may_be_empty"] = true;
  if (run.signal != 0) object["signal"] = run.signal;
  if (!run.notices.empty()) object["notices"] = run.notices;
  for (const Bucket& bucket : run.buckets) object["buckets"].push_back(describe(bucket));
}

// Writes `head` with one more member, an array, whose items never have to be in memory together.
template <typename Item, typename WriteItem>
void write_with_array(Json head, const char* key, const std::vector<Item>& items, Output& output, WriteItem write) {
  constexpr std::string_view closing = "]}";
  head[key] = Json::array();
  const std::string whole = text_of(head);
  output.write(std::string_view(whole).substr(0, whole.size() - closing.size()));
  for (const Item& item : items) {
    output.write(&item == items.data() ? "\n" : ",\n");
    write(item);
  }
  output.write(closing);
}

void write_suite(const SuiteResult& suite, Output& output) {
  const Counts counts = suite.counts();
  Json head{{"name", suite.name}, {"status", name_of(suite_status(counts))}};
  put(head, "framework", suite.framework);
  put(head, "exit_status_only", suite.why_exit_status_only);
  put(head, "variant", suite.variant);
  head["counts"] = describe(counts);
  put(head, "filtered_out", suite.filtered_out);
  write_with_array(std::move(head), "cases", suite.cases, output,
                   [&](const CaseResult& result) { output.write(text_of(describe(result))); });
}

class EventLine {
 public:
  explicit EventLine(Duration now) : now_(now) {}

  void operator()(const event::RunStarted& started) {
    begin("run-started");
    line_["format"] = format_version;
    line_["slots"] = started.slots;
    put(line_, "variant", started.variant);
  }
  void operator()(const event::CasesFound& found) {
    begin("cases-found");
    line_["suite"] = found.suite;
    put(line_, "framework", found.framework);
    line_["count"] = found.count;
  }
  void operator()(const event::CaseStarted& started) {
    begin("case-started");
    line_["slot"] = started.slot;
    line_["suite"] = started.suite;
    line_["name"] = started.name;
  }
  void operator()(const event::SlotIdle& idle) {
    begin("slot-idle");
    line_["slot"] = idle.slot;
  }
  void operator()(const event::CaseOutput& output) {
    begin("case-output");
    line_["slot"] = output.slot;
    line_["stream"] = output.stream == Stream::out ? "stdout" : "stderr";
    line_["text"] = output.bytes;
  }
  void operator()(const event::CaseFinished& finished) {
    begin("case-finished");
    line_["suite"] = finished.suite;
    line_["case"] = describe(finished.result);
  }
  void operator()(const event::Settled& /*settled*/) {}
  void operator()(const event::ExecutorStarted& started) {
    begin("executor-started");
    line_["slot"] = started.slot;
    put(line_, "node", started.node);
  }
  void operator()(const event::ExecutorStopped& stopped) {
    begin("executor-stopped");
    line_["slot"] = stopped.slot;
    put(line_, "node", stopped.node);
    put(line_, "why", stopped.why);
  }
  void operator()(const event::Notice& notice) {
    begin("notice");
    line_["text"] = notice.text;
  }
  void operator()(const event::Tick& /*tick*/) {}
  void operator()(const event::Suspending& /*suspending*/) { begin("suspending"); }
  void operator()(const event::RunFinished& finished) {
    begin("run-finished");
    add_totals(line_, finished.result);
  }

  void write(Output& output) const {
    if (!line_.is_null()) output.write(text_of(line_) + '\n');
  }

 private:
  void begin(const char* kind) {
    line_["event"] = kind;
    line_["time"] = seconds_of(now_);
  }

  Duration now_;
  Json line_;
};

}  // namespace

void write_json(const RunResult& run, Output& output, const ReportOrigin& origin) {
  Json head{{"format", format_version}};
  add_totals(head, run);
  if (origin.is_merge) head["merged"] = true;
  for (const SuiteBuild& one : origin.builds)
    head["shard"]["builds"].push_back(Json{{"suite", one.suite}, {"build", one.build}});
  write_with_array(std::move(head), "suites", run.suites, output,
                   [&](const SuiteResult& suite) { write_suite(suite, output); });
  output.write("\n");
}

void write_json_event(const Event& event, Duration now, Output& output) {
  EventLine line(now);
  std::visit(line, event);
  line.write(output);
}

}  // namespace cordon
