#include "frameworks/plain.hpp"

#include "frameworks/one_case.hpp"

namespace cordon {
namespace {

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

std::unique_ptr<ReportReader> read_plain_program(CaseLog& log) {
  log.start_case(0);
  return std::make_unique<OutputOnlyReader>(log, 0);
}

const Framework& plain_adapter() { return adapter_instance<Plain>(); }

}  // namespace cordon
