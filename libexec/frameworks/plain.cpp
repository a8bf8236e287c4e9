#include "frameworks/plain.hpp"

namespace cordon {
namespace {

class PlainReader : public ReportReader {
 public:
  explicit PlainReader(CaseLog& log) : log_(log) { log_.start_case(0); }

  void on_output(Stream stream, std::string_view bytes) override { log_.output(0, stream, bytes); }
  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override { return Progress::no_report; }
  void finish(std::string_view /*report_file*/, ProcessEnded& /*end*/) override {}

 private:
  CaseLog& log_;
};

class UntouchedReader final : public PlainReader {
 public:
  using PlainReader::PlainReader;

  [[nodiscard]] bool distrusts_done() const override { return true; }
  void finish(std::string_view /*report_file*/, ProcessEnded& end) override {
    if (end.ending != Ending::exited || end.sanitizer != SanitizerStop::none) return;
    if (end.stage == Stage::unknown) {
      end.stacks.clear();
    } else {
      end.progress = Progress::before_done;
    }
  }
};

class Plain final : public Framework {
 public:
  [[nodiscard]] std::string_view name() const override { return "plain"; }
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& /*image*/) const override {
    return true;
  }
  [[nodiscard]] Listing list(const Subject& /*subject*/, const TryProgram& /*try_program*/) const override {
    return {Recognised::Result::one_case};
  }
  [[nodiscard]] Command select(const Subject& subject, const Run& /*run*/) const override {
    return {subject.program.arguments};
  }
  [[nodiscard]] std::unique_ptr<ReportReader> read(const Subject& /*subject*/, const Run& /*run*/,
                                                   CaseLog& log) const override {
    return read_plain_program(log);
  }
  [[nodiscard]] bool wants_preload(const Run& /*run*/) const override { return false; }
};

}  // namespace

std::unique_ptr<ReportReader> read_plain_program(CaseLog& log) { return std::make_unique<PlainReader>(log); }

std::unique_ptr<ReportReader> read_untouched_program(CaseLog& log) { return std::make_unique<UntouchedReader>(log); }

const Framework& plain_framework() {
  static const Plain framework;
  return framework;
}

}  // namespace cordon
