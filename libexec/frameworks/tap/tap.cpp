// The adapter for the Test Anything Protocol.
#include "frameworks/self_listing.hpp"
#include "frameworks/tap/reader.hpp"

namespace cordon {
namespace {

class Tap final : public SelfListingFramework {
 public:
  [[nodiscard]] bool recognises(const Program& program, const ProgramImage& /*image*/) const override {
    return program.path.ends_with(".t");
  }
  [[nodiscard]] Command select(const Subject& subject, const Run& /*run*/) const override {
    return {subject.program.arguments};
  }
  [[nodiscard]] std::unique_ptr<ReportReader> read(const Subject& /*subject*/, const Run& run,
                                                   CaseLog& log) const override {
    return tap::read_points(run, log);
  }
};

}  // namespace

const Framework& tap_adapter() { return adapter_instance<Tap>(); }

}  // namespace cordon
