// For a framework that has no flags to list and select its cases, so that the preload stands at its run function.
// The framework's hooks are in libexec/preload/frameworks/.
#pragma once

#include "frameworks/framework.hpp"

namespace cordon {

class HookedFramework : public Framework {
 public:
  [[nodiscard]] Listing list(const Subject& subject, const TryProgram& try_program) const override;
  [[nodiscard]] Command select(const Subject& subject, const Run& run) const override;
  [[nodiscard]] Command describe(const Subject& subject, const Describe& request) const override;
  [[nodiscard]] std::unique_ptr<ReportReader> read(const Subject& subject, const Run& run, CaseLog& log) const final;
  [[nodiscard]] bool wants_preload(const Run& run) const final { return needs_preload(run); }
  [[nodiscard]] bool needs_preload(const Run& run) const final;

  // The message of a failure or a skip for which the hooks gave none, from what the case has printed.
  [[nodiscard]] virtual std::string message_in(std::string_view /*printed*/) const { return {}; }
  // The end of this output, if it announces a case that the hooks have yet to start.
  [[nodiscard]] virtual std::string_view next_case_banner(std::string_view /*output*/) const { return {}; }
  // What `main` returns when no case has failed.
  [[nodiscard]] virtual int status_of_success(const Run& /*run*/) const { return 0; }

 protected:
  // How to start the program, with or without hooks.
  [[nodiscard]] virtual Command command_for(const Program& program, bool /*is_hooked*/) const {
    return {program.arguments};
  }
  // The functions at which a debugger should stop. None may be one that a hook stands at.
  [[nodiscard]] virtual std::vector<std::string> breakpoints(Describe::Purpose /*purpose*/) const { return {}; }

  // Where hooks are impossible, the program runs whole. By default it is then one case, and passes by its exit status
  // unless `wording` or `stage_of` says otherwise. An adapter that can read its cases from its output overrides both.
  [[nodiscard]] virtual bool prints_its_cases() const { return false; }
  [[nodiscard]] virtual std::unique_ptr<ReportReader> read_unhooked(const Subject& subject, const Run& run,
                                                                    CaseLog& log) const;

 private:
  [[nodiscard]] Listing without_hooks(std::string_view why) const;
};

}  // namespace cordon
