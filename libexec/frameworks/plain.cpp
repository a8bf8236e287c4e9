#include "frameworks/plain.hpp"

#include "frameworks/one_case.hpp"

namespace cordon {
namespace {

class PlainReader final : public ReportReader {
 public:
  explicit PlainReader(CaseLog& log) : log_(log) { log_.start_case(0); }

  void on_output(Stream stream, std::string_view bytes) override { log_.output(0, stream, bytes); }
  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override { return Progress::no_report; }
  void finish(std::string_view /*report_file*/, ProcessEnded& /*end*/) override {}

 private:
  CaseLog& log_;
};

class Plain final : public Framework {
 public:
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& /*image*/) const override {
    return true;
  }
  [[nodiscard]] Listing list(const Subject& /*subject*/, const TryProgram& /*try_program*/) const override {
    return {Recognised::Result::one_case};
  }
  [[nodiscard]] Command select(const Subject& subject, const Run& /*run*/) const override {
    return {subject.program.arguments};
  }
  [[nodiscard]] std::unique_ptr<ReportReader> read(const Subject& /*subject*/, const Run& run,
                                                   CaseLog& log) const override {
    static const ReportWording unknown;
    return run.dialect == no_case_dialect ? read_one_case(run, log, unknown) : read_plain_program(log);
  }
  [[nodiscard]] bool wants_preload(const Run& /*run*/) const override { return false; }
};

}  // namespace

std::unique_ptr<ReportReader> read_plain_program(CaseLog& log) { return std::make_unique<PlainReader>(log); }

const Framework& plain_adapter() {
  static const Plain framework;
  return framework;
}

}  // namespace cordon
