#include "frameworks/one_case.hpp"

#include <fmt/format.h>

#include "frameworks/written_text.hpp"

namespace cordon {
namespace {

class OneCaseReader final : public ReportReader {
 public:
  OneCaseReader(const Run& run, CaseLog& log, const ReportWording& wording, std::unique_ptr<ReportReader> events)
      : run_(run), log_(log), wording_(wording), events_(std::move(events)) {
    if (!events_) log_.start_case(0);
  }

  void on_report(std::string_view bytes) override {
    if (events_) events_->on_report(bytes);
  }
  void on_output(Stream stream, std::string_view bytes) override {
    written_.add_output(stream, bytes);
    log_.output(0, stream, bytes);
  }
  void on_file(std::uint32_t file, std::string_view bytes) override { written_.add_file(file, bytes); }
  [[nodiscard]] bool has_report() const override { return events_ && events_->has_report(); }
  [[nodiscard]] Progress progress(bool report_file_written) const override {
    return events_ ? events_->progress(report_file_written) : Progress::no_report;
  }
  [[nodiscard]] bool distrusts_done() const override { return !has_report(); }

  void finish(std::string_view report_file, ProcessEnded& end) override {
    if (events_) events_->finish(report_file, end);
    if (has_report() || end.ending != Ending::exited || end.sanitizer != SanitizerStop::none) return;
    // The stack shows that it exited inside a case.
    if (end.stage != Stage::unknown) end.progress = Progress::before_done;
    if (end.progress == Progress::before_done) return;
    end.stacks.clear();
    const OwnReport report = find_own_report(written_.take(), wording_);
    const bool ran_some = report.totals == Totals::none_failed || report.totals == Totals::some_failed;
    if (run_.dialect == no_case_dialect && !ran_some) return skip(end);
    if (end.exit_status == 0) check_success(report, end);
  }

 private:
  using Totals = OwnReport::Totals;

  void check_success(const OwnReport& report, ProcessEnded& end) {
    const bool needs_proof = run_.dialect == unproven_dialect;
    if (report.totals == Totals::some_failed) {
      fail(Failure::Kind::assertion, "it exited with status 0, but its report shows failures");
      for (const OwnReport::Remark& failure : report.failures) fail(Failure::Kind::assertion, failure.text);
    } else if (report.totals == Totals::none_ran) {
      needs_proof ? fail(Failure::Kind::no_done, "it holds cases, but ran none") : skip(end);
    } else if (report.totals == Totals::missing && report.begun) {
      end.progress = Progress::before_done;
    } else if (report.totals == Totals::missing && needs_proof) {
      fail(Failure::Kind::no_done,
           fmt::format("it exited with status 0, but nothing shows that its cases ran to their end; check its {}, or "
                       "give --framework plain to judge it by its exit status",
                       run_.program.wrapper.empty() ? "main" : "wrapper"));
    }
  }

  void fail(Failure::Kind kind, std::string text) { log_.fail(0, {kind, Stage::unknown, std::move(text)}); }

  void skip(ProcessEnded& end) {
    end.progress = Progress::done;
    log_.end_case(0, Outcome::skipped,
                  run_.program.arguments.empty() ? "it has no cases"
                                                 : "no case matches its arguments; the case may no longer exist");
  }

  const Run& run_;
  CaseLog& log_;
  const ReportWording& wording_;
  std::unique_ptr<ReportReader> events_;
  WrittenText written_;
};

}  // namespace

Listing as_written(std::string why) {
  return {.result = Recognised::Result::one_case,
          .dialect = std::string(one_case_dialect),
          .why_exit_status_only = std::move(why)};
}

Listing for_conflict(const Program& program, std::string_view framework_title, std::string reason) {
  if (!program.keep_arguments) return {Recognised::Result::refused, "", std::move(reason)};
  return as_written(fmt::format("its own flags conflict with those that cordon gives {}", framework_title));
}

Listing without_listing(const Subject& subject, const Trial& trial, std::string_view framework_title,
                        bool has_foreign_arguments) {
  const Program& program = subject.program;
  const bool may_be_application = program.keep_arguments && has_foreign_arguments && program.framework.empty();
  Listing listing{
      .result = Recognised::Result::one_case,
      .dialect = std::string(may_be_application ? one_case_dialect : unproven_dialect),
      .why_exit_status_only = fmt::format("its {} ignores {}'s flags",
                                          program.wrapper.empty() ? "main" : "wrapper or its main", framework_title)};
  if (!trial.exited && !trial.crashed_in_case) listing.result = Recognised::Result::broken;
  return listing;
}

std::unique_ptr<ReportReader> read_one_case(const Run& run, CaseLog& log, const ReportWording& wording,
                                            std::unique_ptr<ReportReader> events) {
  return std::make_unique<OneCaseReader>(run, log, wording, std::move(events));
}

}  // namespace cordon
