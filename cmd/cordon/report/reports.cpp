#include "report/reports.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <exception>
#include <optional>
#include <system_error>

#include "base/usage_error.hpp"
#include "report/backlog.hpp"
#include "report/console.hpp"
#include "report/destination.hpp"
#include "report/github_annotations.hpp"

namespace cordon {
namespace {

bool ends_run(const Event& event) { return std::holds_alternative<event::RunFinished>(event); }

// Writes one format to one destination.
class ReportFile {
 public:
  ReportFile(const ReportFormat& format, const std::string& path, CaseCommands commands)
      : format_(format), commands_(std::move(commands)), destination_(format.option, path) {}

  [[nodiscard]] const Destination& destination() const { return destination_; }

  void observe(const Event& event, Duration now) {
    if (format_.write_event != nullptr) return append(event, now);
    if (!ends_run(event)) return;
    const auto write = [&](Output& output) {
      format_.write_run(std::get<event::RunFinished>(event).result, commands_, output);
    };
    destination_.replace([&](Output& output) { write_escaped(output, write); });
  }

 private:
  // A stream replaces the old file at the first event, so that it can be followed while it grows.
  void append(const Event& event, Duration now) {
    if (!stream_) {
      file_ = destination_.replace([](Output& /*empty*/) {});
      stream_.emplace(file_.get());
    }
    write_escaped(*stream_, [&](Output& output) { format_.write_event(event, now, output); });
    if (std::holds_alternative<event::Tick>(event) || std::holds_alternative<event::Suspending>(event))
      stream_->flush();
    if (ends_run(event)) stream_->finish("writing " + destination_.label());
  }

  // On GitHub Actions standard output is the log, where a test's text must not act as a command.
  void write_escaped(Output& output, const std::function<void(Output&)>& write) const {
    if (!destination_.is_standard_output() || !on_github_actions()) return write(output);
    const Descriptor memory = make_memory_file("report");
    Output unescaped(memory.get());
    write(unescaped);
    unescaped.finish("writing " + destination_.label());
    const std::optional<std::string> text = read_file(fmt::format("/proc/self/fd/{}", memory.get()));
    if (!text) throw_system_error("writing " + destination_.label());
    output.write(without_commands(*text, format_.escapes));
  }

  const ReportFormat& format_;
  CaseCommands commands_;
  Destination destination_;
  Descriptor file_;
  std::optional<Output> stream_;
};

// A report that cannot be written stops neither the run nor another report. Its error is thrown at the end.
class ReportFiles : public Observer {
 public:
  void add(const ReportFormat& format, const std::string& path, const CaseCommands& commands) {
    auto added = std::make_unique<ReportFile>(format, path, commands);
    for (const auto& earlier : files_) {
      if (!earlier->destination().collides_with(added->destination())) continue;
      throw UsageError(fmt::format("{} and {} go to the same place; give each its own file",
                                   earlier->destination().label(), added->destination().label()));
    }
    files_.push_back(std::move(added));
  }

  [[nodiscard]] bool uses_standard_output() const {
    return std::ranges::any_of(files_, [](const auto& file) { return file->destination().is_standard_output(); });
  }

  void observe(const Event& event, Duration now) override {
    for (std::unique_ptr<ReportFile>& file : files_) {
      try {
        if (file) file->observe(event, now);
      } catch (const std::system_error&) {
        if (!first_error_) first_error_ = std::current_exception();
        file.reset();
      }
    }
    if (first_error_ && ends_run(event)) std::rethrow_exception(first_error_);
  }

 private:
  std::vector<std::unique_ptr<ReportFile>> files_;
  std::exception_ptr first_error_;
};

}  // namespace

bool ReportOptions::any(bool ReportFormat::*need) const {
  return std::ranges::any_of(files, [&](const auto& file) { return !file.second.empty() && file.first->*need; });
}

std::vector<std::unique_ptr<Observer>> make_observers(const ReportOptions& options) {
  if (options.extends_junit && !options.files.contains(&junit_format))
    throw UsageError("--junit-extended changes the report that --junit FILE writes, so it needs that option");
  auto reports = std::make_unique<ReportFiles>();
  for (const ReportFormat* format : report_formats) {
    const auto file = options.files.find(format);
    if (file == options.files.end() || file->second.empty()) continue;
    reports->add(format == &junit_format && options.extends_junit ? extended_junit_format : *format, file->second,
                 options.commands);
  }
  const int console = reports->uses_standard_output() ? STDERR_FILENO : STDOUT_FILENO;
  std::vector<std::unique_ptr<Observer>> observers;
  // Before the console, whose summary is the last line.
  if (options.has_console && on_github_actions()) observers.push_back(make_annotator(console));
  if (options.has_console) observers.push_back(make_console(console, options));
  observers.push_back(std::move(reports));
  if (options.is_live) observers.push_back(make_backlog(console));
  return observers;
}

}  // namespace cordon
