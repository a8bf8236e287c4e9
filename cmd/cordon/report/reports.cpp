#include "report/reports.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <exception>
#include <optional>
#include <system_error>

#include "base/usage_error.hpp"
#include "report/console.hpp"
#include "report/destination.hpp"
#include "report/formats/html/html.hpp"
#include "report/formats/json.hpp"
#include "report/formats/junit.hpp"
#include "report/formats/trace.hpp"
#include "report/github_annotations.hpp"
#include "report/github_commands.hpp"

namespace cordon {
namespace {

bool ends_run(const Event& event) { return std::holds_alternative<event::RunFinished>(event); }

// A report on standard output may land in a workflow's log.
void write_guarded(const Destination& destination, const Escapes& escapes, Output& output,
                   const std::function<void(Output&)>& write) {
  if (!destination.is_standard_output() || !on_github_actions()) return write(output);
  const Descriptor memory = make_memory_file("report");
  Output unguarded(memory.get());
  write(unguarded);
  unguarded.finish("writing " + destination.label());
  const std::optional<std::string> text = read_file(fmt::format("/proc/self/fd/{}", memory.get()));
  if (!text) throw_system_error("writing " + destination.label());
  output.write(without_commands(*text, escapes));
}

class FinalReport : public Observer {
 public:
  using Writer = std::function<void(const RunResult&, Output&)>;

  FinalReport(Destination destination, Writer write, const Escapes& escapes)
      : destination_(std::move(destination)), write_(std::move(write)), escapes_(escapes) {}

  void observe(const Event& event, Duration /*now*/) override {
    if (!ends_run(event)) return;
    const auto write = [&](Output& output) { write_(std::get<event::RunFinished>(event).result, output); };
    destination_.replace([&](Output& output) { write_guarded(destination_, escapes_, output, write); });
  }

 private:
  Destination destination_;
  Writer write_;
  Escapes escapes_;
};

// Takes the old file's place at the first event, so that it can be followed while it grows.
class EventStream : public Observer {
 public:
  explicit EventStream(Destination destination) : destination_(std::move(destination)) {}

  void observe(const Event& event, Duration now) override {
    if (!output_) {
      file_ = destination_.replace([](Output& /*empty*/) {});
      output_.emplace(file_.get());
    }
    write_guarded(destination_, json_escapes, *output_, [&](Output& output) { write_json_event(event, now, output); });
    if (std::holds_alternative<event::Tick>(event) || std::holds_alternative<event::Suspending>(event))
      output_->flush();
    if (ends_run(event)) output_->finish("writing " + destination_.label());
  }

 private:
  Destination destination_;
  Descriptor file_;
  std::optional<Output> output_;
};

// A report that cannot be written costs neither the run nor another report: its error waits for the end.
class Reports : public Observer {
 public:
  void add(std::unique_ptr<Observer> report) { reports_.push_back(std::move(report)); }

  void observe(const Event& event, Duration now) override {
    for (std::unique_ptr<Observer>& report : reports_) {
      try {
        if (report) report->observe(event, now);
      } catch (const std::system_error&) {
        if (!first_error_) first_error_ = std::current_exception();
        report.reset();
      }
    }
    if (first_error_ && ends_run(event)) std::rethrow_exception(first_error_);
  }

 private:
  std::vector<std::unique_ptr<Observer>> reports_;
  std::exception_ptr first_error_;
};

std::optional<Destination> destination_of(std::string_view option, const std::string& path) {
  if (path.empty()) return std::nullopt;
  return Destination(option, path);
}

void refuse_collision(const std::optional<Destination>& one, const std::optional<Destination>& other) {
  if (one && other && one->collides_with(*other)) {
    throw UsageError(
        fmt::format("{} and {} go to the same place; give each its own file", one->label(), other->label()));
  }
}

bool takes_standard_output(const std::optional<Destination>* report) {
  return *report && (*report)->is_standard_output();
}

}  // namespace

std::vector<std::unique_ptr<Observer>> make_observers(const ReportOptions& options) {
  std::optional<Destination> json = destination_of("--json", options.json);
  std::optional<Destination> junit = destination_of("--junit", options.junit);
  std::optional<Destination> html = destination_of("--html", options.html);
  std::optional<Destination> trace = destination_of("--trace", options.trace);
  std::optional<Destination> events = destination_of("--events", options.events);
  const std::array all{&json, &junit, &html, &trace, &events};
  for (std::size_t later = 1; later < all.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) refuse_collision(*all[earlier], *all[later]);
  }
  const int console = std::any_of(all.begin(), all.end(), takes_standard_output) ? STDERR_FILENO : STDOUT_FILENO;

  auto reports = std::make_unique<Reports>();
  const auto write_with_origin = [origin = options.origin](const RunResult& run, Output& output) {
    write_json(run, output, *origin);
  };
  if (json) reports->add(std::make_unique<FinalReport>(std::move(*json), write_with_origin, json_escapes));
  if (junit) reports->add(std::make_unique<FinalReport>(std::move(*junit), write_junit, xml_escapes));
  if (html) reports->add(std::make_unique<FinalReport>(std::move(*html), write_html, json_escapes));
  if (trace) reports->add(std::make_unique<FinalReport>(std::move(*trace), write_trace, json_escapes));
  // Last, so that whoever waits for its final line finds the other reports in place.
  if (events) reports->add(std::make_unique<EventStream>(std::move(*events)));

  std::vector<std::unique_ptr<Observer>> observers;
  // Before the console, whose summary is the last line.
  if (on_github_actions()) observers.push_back(make_annotator(console));
  if (options.has_console) observers.push_back(make_console(console, options.verbose, options.debug_command));
  observers.push_back(std::move(reports));
  return observers;
}

}  // namespace cordon
