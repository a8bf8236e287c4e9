#include "executor/session/case_run.hpp"

#include <algorithm>
#include <utility>

#include "executor/launch/process_starter.hpp"
#include "executor/session/recognition.hpp"
#include "frameworks/plain.hpp"

namespace cordon {
namespace {

class CaseRun {
 public:
  CaseRun(Slot& slot, KnownProgram& known, const Run& request, const Framework& framework)
      : slot_(slot),
        known_(known),
        request_(request),
        framework_(framework),
        recorder_(slot, request.supervision, request.cases.size()),
        router_(slot, request.supervision, recorder_,
                known.program.wrapper.empty() && !request.withheld.has(Aid::child_tracer)) {}

  void run() {
    const Program& program = known_.program;
    slot_.link.send(Launched{});
    const Supervision& supervision = request_.supervision;
    if (supervision.keeps_cores) slot_.stack_reader.cores().folder = slot_.scratch;
    std::string why_unrecorded = slot_.set_recording(
        supervision.records_inputs && !request_.withheld.has(Aid::recording), supervision.shared_temporary);
    const bool is_set_up = program.setup.empty() || run_stage(Stage::setup, program.setup, 0);
    ProcessEnded end = is_set_up ? run_test() : ProcessEnded{.ending = Ending::not_spawned};
    if (!program.teardown.empty()) {
      run_stage(Stage::teardown, program.teardown, static_cast<std::uint32_t>(request_.cases.size() - 1));
    }
    if (!program.setup.empty() && !request_.supervision.keep_processes) {
      slot_.kept.clear();
      slot_.kill_all();
    }
    router_.finish();
    end.footprint.doubt = std::move(why_unrecorded);
    if (slot_.is_recording) slot_.inputs->finish(end);
    end.kept_files = recorder_.kept_folder();
    end.why_files_cut = recorder_.why_files_cut();
    CoreFiles cores = std::exchange(slot_.stack_reader.cores(), {});
    end.cores = std::move(cores.paths);
    end.why_no_core = std::move(cores.why_missing);
    if (!end.kept_files.empty()) slot_.keep_folders(end.kept_files);
    slot_.clear_up(request_.supervision.sandbox);
    slot_.link.send(std::move(end));
  }

 private:
  bool run_stage(Stage stage, const std::vector<std::string>& command, std::uint32_t index) {
    const Program& program = known_.program;
    KnownProgram known({.path = command.front(),
                        .arguments = {command.begin() + 1, command.end()},
                        .environment = program.environment,
                        .directory = program.directory,
                        .clean_environment = program.clean_environment},
                       slot_.environment);
    Supervision supervision = request_.supervision;
    supervision.timeout_per_case = false;
    supervision.keep_processes = stage == Stage::setup;
    OutputOnlyReader reader(recorder_, index);
    if (stage == Stage::teardown) slot_.link.lift_cancel();
    LaunchPlan plan{known, *framework_named(plain_framework), supervision, {known.program.arguments}, {Route::exec}};
    plan.withheld = request_.withheld;
    ProcessEnded end = launch(slot_, plan, reader, recorder_, router_);
    const bool succeeded = end.ending == Ending::dismissed || (end.ending == Ending::exited && end.exit_status == 0);
    end.stage = stage;
    if (!succeeded) slot_.link.send(StageFailed{std::move(end)});
    return succeeded;
  }

  [[nodiscard]] Launch fastest(const Command& command) const {
    if (!framework_.wants_preload(request_) || !known_.program.companions.empty())
      return {Route::exec, "it runs only once"};
    if (request_.withheld.has(Aid::preload)) return {Route::exec, request_.fastest.reason};
    if (!known_.program.setup.empty()) return {Route::exec, "its start-up must follow its setup command"};
    if (request_.supervision.keep_processes) return {Route::exec, "it sets up a fixture"};
    if (!command.why_no_fork.empty()) return {Route::exec, std::string(command.why_no_fork)};
    if (request_.fastest.route == Route::fork_at_case && !command.why_no_fork_at_case.empty()) {
      return {Route::fork_before_main, std::string(command.why_no_fork_at_case)};
    }
    return request_.fastest;
  }

  // A program that runs with only its own arguments lacks the flag that would stop its framework from trapping.
  [[nodiscard]] bool breaks_into_tracer() const {
    return !framework_.wants_preload(request_) && std::ranges::any_of(frameworks(), [&](const Framework* one) {
      return one->traps_when_traced() && one->recognises(known_.program, known_.image);
    });
  }

  [[nodiscard]] std::optional<ServerStart> server_start(const Subject& subject) const {
    if (request_.server_case.name.empty() || request_.fastest.route != Route::fork_at_case) return std::nullopt;
    Run first = request_;
    first.cases = {request_.server_case};
    return ServerStart{request_.server_case, framework_.select(subject, first).arguments};
  }

  ProcessEnded run_test() {
    Subject subject = slot_.subject_of(known_);
    subject.preloaded &= !request_.withheld.has(Aid::preload) || framework_.needs_preload(request_);
    // The preload also asks for the stacks of a program that is not traced, and reports a sanitizer's stop.
    Supervision supervision = request_.supervision;
    if (breaks_into_tracer()) supervision.tracing = Tracing::late;
    const Command command = framework_.select(subject, request_);
    const bool needs_preload = framework_.wants_preload(request_) || !known_.traceable || known_.sanitized ||
                               supervision.tracing == Tracing::late || request_.withheld.has(Aid::tracer) ||
                               command.file_copying != FileCopying::never;
    const LaunchPlan plan{.known = known_,
                          .framework = framework_,
                          .supervision = supervision,
                          .command = command,
                          .fastest = fastest(command),
                          .preloaded = subject.preloaded && needs_preload,
                          .cases = request_.cases,
                          .sharing = request_.sharing,
                          .reports_cases = framework_.wants_preload(request_),
                          .withheld = request_.withheld,
                          .has_siblings = !request_.whole_program,
                          .server_start = server_start(subject),
                          .dialect = request_.dialect};
    const auto reader = framework_.read(subject, request_, recorder_);
    ProcessEnded end = launch(slot_, plan, *reader, recorder_, router_);
    if (reader->broke_over_report()) {
      end.ending = Ending::dismissed;
      end.interference = Interference::broken_report;
    }
    end.matched = recorder_.matched_patterns();
    return end;
  }

  Slot& slot_;
  KnownProgram& known_;
  const Run& request_;
  const Framework& framework_;
  CaseRecorder recorder_;
  CallRouter router_;
};

}  // namespace

void run_cases(Slot& slot, KnownProgram& known, const Run& request) {
  const Framework* const framework = framework_named(request.framework);
  if (framework == nullptr || request.cases.empty())
    throw ProtocolError("a request to run needs a known framework and at least one case");
  const std::optional<Run> unloaded = without_lost_preload(request);
  CaseRun(slot, known, unloaded ? *unloaded : request, *framework).run();
}

}  // namespace cordon
