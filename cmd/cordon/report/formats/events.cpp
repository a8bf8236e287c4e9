// The event stream: a line of JSON for each event, except those that only tell observers when to flush.
#include "report/format.hpp"
#include "report/formats/json_keys.hpp"

namespace cordon {
namespace {

class EventLine {
 public:
  explicit EventLine(Duration now) : now_(now) {}

  void operator()(const event::RunStarted& started) {
    begin("run-started");
    line_["format"] = ReportKeys::version;
    line_["slots"] = started.slots;
    add_unless_empty("variant", started.variant);
  }
  void operator()(const event::CasesFound& found) {
    begin("cases-found");
    line_["suite"] = found.suite;
    add_unless_empty("framework", found.framework);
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
    case_ = &finished.result;
  }
  void operator()(const event::Settled& /*settled*/) {}
  void operator()(const event::ExecutorStarted& started) {
    begin("executor-started");
    line_["slot"] = started.slot;
    add_unless_empty("node", started.node);
  }
  void operator()(const event::ExecutorStopped& stopped) {
    begin("executor-stopped");
    line_["slot"] = stopped.slot;
    add_unless_empty("node", stopped.node);
    add_unless_empty("why", stopped.why);
  }
  void operator()(const event::Notice& notice) {
    begin("notice");
    line_["text"] = notice.text;
  }
  void operator()(const event::Tick& /*tick*/) {}
  void operator()(const event::Suspending& /*suspending*/) { begin("suspending"); }
  void operator()(const event::RunFinished& finished) {
    begin("run-finished");
    ReportMapping::add_keys(line_, finished.result);
  }

  void write(Output& output) const {
    if (line_.is_null()) return;
    if (case_ != nullptr) {
      write_with_member(line_, "case", output, [&] { write_json_case(*case_, output); });
    } else {
      output.write(ReportMapping::text_of(line_));
    }
    output.write("\n");
  }

 private:
  void begin(const char* kind) {
    line_["event"] = kind;
    line_["time"] = seconds_of(now_);
  }

  void add_unless_empty(const char* key, std::string_view text) {
    if (!text.empty()) line_[key] = text;
  }

  Duration now_;
  ReportKeys::Json line_;
  const CaseResult* case_ = nullptr;
};

void write_event_line(const Event& event, Duration now, Output& output) {
  EventLine line(now);
  std::visit(line, event);
  line.write(output);
}

}  // namespace

const ReportFormat events_format{
    .option = "--events",
    .help = "Stream events as JSON Lines",
    .begins_with = R"(\{"event":")",
    .write_event = write_event_line,
    .escapes = json_escapes,
};

}  // namespace cordon
