// The adapter for GLib. It does not recognise any program yet.
#include "frameworks/plain.hpp"
#include "frameworks/self_listing.hpp"

namespace cordon {
namespace {

class GLibAdapter final : public SelfListingFramework {
 public:
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& /*image*/) const override {
    return false;
  }
  [[nodiscard]] Command select(const Subject& subject, const Run& /*run*/) const override {
    return {subject.program.arguments};
  }
  [[nodiscard]] std::unique_ptr<ReportReader> read(const Subject& /*subject*/, const Run& /*run*/,
                                                   CaseLog& log) const override {
    return read_plain_program(log);
  }
};

}  // namespace

const Framework& glib_adapter() { return adapter_instance<GLibAdapter>(); }

}  // namespace cordon
