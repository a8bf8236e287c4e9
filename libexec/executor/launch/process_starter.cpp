#include "executor/launch/process_starter.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <array>
#include <csignal>

#include "executor/capture/written_files.hpp"
#include "executor/launch/preload_settings.hpp"
#include "executor/launch/spawn_context.hpp"
#include "executor/launch/startup_check.hpp"
#include "executor/supervise/supervisor.hpp"
#include "isolation/spawn.hpp"

namespace cordon {
namespace {

constexpr std::size_t most_early_text = std::size_t{1} << 20;
constexpr std::chrono::seconds longest_fork{60};

class ProcessStarter {
 public:
  ProcessStarter(Slot& slot, const LaunchPlan& plan, Transcript& transcript, CallRouter& router)
      : slot_(slot),
        plan_(plan),
        transcript_(transcript),
        router_(router),
        supervisor_(slot, plan.supervision, plan.framework, transcript, router) {}

  ProcessEnded run() {
    const Program& program = plan_.known.program;
    if (program.directory.empty() && !slot_.private_directory) {
      slot_.private_directory.emplace(slot_.scratch / "w");
    }
    slot_.channels.input().replace(plan_.command.input);
    // This loop ends: each failed start either rules out a route or removes a dead server.
    for (bool started = false; !started;) {
      choose_route();
      if (slot_.server && !has_server_for(shared_suite_)) {
        slot_.server.reset();
        slot_.empty_folders();
      }
      slot_.channels.reset(plan_.command.streams_report && !plan_.preloaded);
      if (!slot_.server) {
        started = launch_.route == Route::exec ? exec() : start_server();
      } else if (const std::vector<ForkServer::EarlyText> early = slot_.server->early_text();
                 (started = use_server())) {
        for (const ForkServer::EarlyText& text : early) transcript_.take({text.kind, text.bytes});
      }
    }

    ProcessEnded end = supervisor_.run_to_end();
    end.launch = launch_;
    // The kill may have come from outside, so it is no reason to use a slower route.
    if (before_dead_startup_ && end.ending == Ending::crashed && end.signal == SIGKILL) {
      plan_.known.fastest = *before_dead_startup_;
      end.interference = Interference::killed_server;
    }
    if (slot_.channels.journal().state.began_second_run != 0) end.interference = Interference::second_run;
    end.server_case = std::move(server_case_);
    end.aids = aids_;
    if (plan_.preloaded) end.aids.add(Aid::preload);
    if (launch_.route != Route::exec) end.aids.add(Aid::fork);
    if (launch_.route == Route::fork_at_case) end.aids.add(Aid::fork_at_case);
    if (plan_.withheld.has(Aid::tracer) && !end.why_no_stack.empty()) end.why_no_stack = "it ran without the tracer";
    if (end.ending == Ending::dismissed && plan_.reports_cases && !plan_.preloaded && !plan_.command.streams_report) {
      end.ending = Ending::garbled;
      end.fault = {};
      end.detail = "it ended as its calls had announced, but before its framework had written any report";
    }
    if (const std::optional<Descendants>& children = supervisor_.tracer().descendants();
        children && children->saw_any()) {
      end.aids.add(Aid::child_tracer);
      if (children->lost_privileges()) end.interference = Interference::lost_privileges;
    }
    if (const auto failure = spawned_ ? spawned_->failure() : std::nullopt) {
      end = {.ending = Ending::not_spawned, .detail = *failure, .launch = launch_};
    }
    return end;
  }

  [[nodiscard]] pid_t process() const { return supervisor_.process(); }

 private:
  void follow_children(Tracer& tracer) const {
    if (plan_.traces() && !plan_.supervision.keep_processes && !plan_.withheld.has(Aid::child_tracer))
      tracer.follow_children();
  }

  void attach(Tracer& tracer) {
    follow_children(tracer);
    if (plan_.traces() && tracer.attach()) aids_.add(Aid::tracer);
  }

  // A server fits only one kind of tracing, because the preload is told which when the server starts.
  [[nodiscard]] bool has_server_for(const std::string& shared_suite) const {
    return slot_.server && slot_.server->serves(plan_.known.program, launch_.route, shared_suite) &&
           slot_.channels.journal().settings.call_for_stacks != plan_.traces() &&
           (!plan_.server_start || plan_.server_start->first_case == slot_.server->first_case());
  }

  void choose_route() {
    const KnownProgram& known = plan_.known;
    launch_ = known.fastest.route <= plan_.fastest.route ? known.fastest : plan_.fastest;
    shared_suite_.clear();
    if (launch_.route != Route::fork_at_case || plan_.sharing == SetupSharing::none) return;
    const std::string& suite = plan_.cases.front().selector;
    if (const auto refused = known.why_setup_not_shared.find(suite); refused != known.why_setup_not_shared.end()) {
      launch_.reason = refused->second;
    } else if (plan_.sharing == SetupSharing::more_follow || has_server_for(suite)) {
      shared_suite_ = suite;
    }
  }

  // A fork at the case is told its case by edits to the registry. Any other fork gets arguments and variables.
  bool store_case(bool in_place) {
    journal::Journal& journal = slot_.channels.journal();
    const bool by_registry = slot_.server->registry() != nullptr && !(in_place && shared_suite_.empty());
    journal.settings.place_output = plan_.places_output();
    journal.settings.has_case_environment = !by_registry && !plan_.command.case_environment.empty();
    if (by_registry) return in_place || slot_.server->choose(plan_.cases.front(), journal);
    return store_command_for_fork(journal, plan_);
  }

  bool exec() {
    spawned_.emplace(test_spawn_plan(slot_, plan_, journal::ForkPoint::none));
    slot_.affinity.free_spawned(spawned_->pid());
    attach(supervisor_.follow(spawned_->pid()));
    spawned_->release();
    if (!plan_.cases.empty()) start_companions();
    return true;
  }

  void start_companions() {
    for (const std::vector<std::string>& command : plan_.known.program.companions) {
      Program program = plan_.known.program;
      program.path = command.front();
      const KnownProgram known(std::move(program), slot_.environment);
      router_.start_companion(
          companion_spawn_plan(slot_, plan_, known.command_line({command.begin() + 1, command.end()})),
          known.traceable);
    }
  }

  // Traces the start-up's system calls. Returns false if no test process was started.
  bool start_server() {
    KnownProgram& known = plan_.known;
    journal::Journal& journal = slot_.channels.journal();
    auto registry = launch_.route == Route::fork_at_case ? plan_.framework.make_registry(plan_.dialect) : nullptr;
    journal.gtest = {.shares_setup = !shared_suite_.empty()};
    journal.case_fork = {};
    if (registry && !registry->prepare(known.image, journal.case_fork)) {
      known.step_down(
          Route::fork_before_main,
          "its framework's symbols are missing: it is stripped, link-time optimised or of an unknown build");
      return false;
    }
    if (slot_.active_sandbox != nullptr) slot_.active_sandbox->prepare_for_server();
    const ServerStart* const start = registry && plan_.server_start ? &*plan_.server_start : nullptr;
    const CaseId& first_case = start != nullptr ? start->first_case : plan_.cases.front();
    ForkServer& server = slot_.server.emplace(known, launch_.route, shared_suite_, first_case, std::move(registry));
    SpawnPlan spawn = test_spawn_plan(slot_, plan_, server.fork_point());
    if (start != nullptr) spawn.command = known.command_line(start->arguments);
    const bool fits = store_case(true);
    server.adopt(spawned_.emplace(spawn).pid());
    slot_.affinity.free_spawned(server.process());
    StartupCheck& check = check_.emplace(journal, server, known, slot_.active_sandbox);
    Tracer& tracer = supervisor_.follow(server.process(), [this](const SystemCall& call) {
      const AfterCall next = slot_.server ? check_->on_system_call(call) : AfterCall::ignore_calls;
      if (next == AfterCall::ignore_calls) follow_children(supervisor_.tracer());  // it will run the case itself
      return next == AfterCall::ignore_calls && !plan_.traces() ? AfterCall::detach : next;
    });
    if (!fits || !tracer.attach()) {
      slot_.server.reset();
      known.step_down(Route::exec, fits ? "its start-up cannot be checked, since " + tracer.why_untraced()
                                        : "its command line is very long");
      return false;
    }
    spawned_->release();

    std::size_t early_size = 0;
    std::vector<ForkServer::EarlyText> early_text;
    transcript_.copy_to([&](const Arrival& arrival) {
      if ((early_size += arrival.bytes.size()) > most_early_text) check.note_hazard("prints a great deal");
      if (check.hazard().empty()) early_text.push_back({arrival.kind, std::string(arrival.bytes)});
    });
    if (!supervisor_.run_until([&] { return check.is_over(); })) {
      before_dead_startup_ = known.fastest;
      check.note_hazard("ends the process");
    }
    while (check.hazard().empty() && transcript_.catch_up() > 0) continue;
    transcript_.copy_to({});
    if (!check.hazard().empty()) {
      run_in_place(check.hazard(), check.remaining_route());
      return true;
    }
    server.early_text() = std::move(early_text);
    if (slot_.is_recording) slot_.inputs->end_startup();
    slot_.affinity.hold_server(server.process());
    if (server.shares_setup()) slot_.mark_folders();
    slot_.channels.reset(false);
    if (use_server()) return true;
    known.step_down(Route::exec, "it could not fork");
    return false;
  }

  // After a hazard, the server runs the case itself instead of forking, so it cleans up whatever its start-up made.
  void run_in_place(std::string_view hazard, Route remaining) {
    const bool in_setup = remaining == Route::fork_at_case;
    launch_ = {Route::exec, fmt::format("its {} {}", in_setup ? "shared set-up" : "start-up", hazard)};
    if (in_setup) plan_.known.why_setup_not_shared[shared_suite_] = launch_.reason;
    plan_.known.step_down(remaining, launch_.reason);
    if (plan_.traces()) aids_.add(Aid::tracer);
    slot_.channels.journal().state.released = 1;  // in case the start-up has closed the socket
    if (!slot_.server) return;
    slot_.server->order(journal::Order::run_in_place);
    slot_.server->disown();
    slot_.server.reset();
  }

  // Nothing if the server has gone, is stopped or takes too long, or if the run is cancelled first.
  std::optional<journal::ServerEvent> await_fork(ForkServer& server) {
    constexpr int check_milliseconds = 100;
    const Duration timeout = plan_.supervision.timeout;
    const Duration deadline =
        slot_.link.now() + (timeout == Duration::zero() ? longest_fork : std::min<Duration>(timeout, longest_fork));
    std::array<pollfd, 3> polled{
        {{server.socket(), POLLIN, 0}, {slot_.link.input(), POLLIN, 0}, {slot_.signals.get(), POLLIN, 0}}};
    bool took_signals = false;
    do {
      const int ready =
          checked("waiting for a fork", [&] { return poll(polled.data(), polled.size(), check_milliseconds); });
      if (polled[0].revents != 0) break;
      if (polled[1].revents != 0) slot_.link.receive();
      if (polled[2].revents != 0) slot_.take_signals();
      took_signals |= polled[2].revents != 0;
      if (ready == 0 && process_info(server.process()).value_or(ProcessInfo()).state == 'T') break;
    } while (slot_.link.cancel_signal() == 0 && slot_.link.now() < deadline);
    if (took_signals) raise(SIGCHLD);  // the supervisor has yet to look at what caused them
    return server.next_event();
  }

  // The last case of a shared set-up runs in the server itself, which then tears down.
  bool use_server() {
    ForkServer& server = *slot_.server;
    if (!store_case(false)) {
      const bool at_case = launch_.route == Route::fork_at_case;
      plan_.known.step_down(at_case ? Route::fork_before_main : Route::exec,
                            at_case ? "it registers other cases than it listed" : "its command line is very long");
      slot_.server.reset();
      return false;
    }
    if (server.registry() != nullptr) server_case_ = server.first_case();
    const bool is_last = server.shares_setup() && plan_.sharing == SetupSharing::last;
    pid_t process = server.process();
    server.order(is_last ? journal::Order::run_in_place : journal::Order::fork);
    if (is_last) {
      server.disown();
      slot_.server.reset();
    } else if (const auto event = await_fork(server); event && event->kind == journal::ServerEvent::Kind::forked) {
      process = event->value;
    } else {
      slot_.kill_all();
      return false;
    }
    slot_.affinity.free_forked(process);
    attach(supervisor_.follow(process));
    Channels::signal_change(slot_.channels.journal().state.released, 1);
    return true;
  }

  Slot& slot_;
  const LaunchPlan& plan_;
  Transcript& transcript_;
  CallRouter& router_;
  Supervisor supervisor_;
  Launch launch_;
  std::string shared_suite_;
  std::optional<Spawned> spawned_;
  std::optional<StartupCheck> check_;
  std::optional<Launch> before_dead_startup_;
  Aids aids_;  // of the test's process
  CaseId server_case_;
};

}  // namespace

ProcessEnded launch(Slot& slot, const LaunchPlan& plan, ReportReader& reader, CaseRecorder& recorder,
                    CallRouter& router) {
  Transcript transcript(slot.channels, slot.link, reader, recorder);
  router.begin_stage(plan.reports_cases);
  slot.stack_reader.set_values(plan.supervision.reads_values, plan.known.program.environment);
  // A shell that is given a script's text never opens the file.
  if (const auto& interpreter = plan.known.image.interpreter(); slot.is_recording && !interpreter.empty())
    slot.inputs->note_script(plan.known.path, interpreter);
  ProcessStarter starter(slot, plan, transcript, router);
  const auto started = file_time_now();
  ProcessEnded end = starter.run();
  const journal::State& state = slot.channels.journal().state;
  end.main_returned = state.main_returned != 0;
  if (end.main_returned) reader.on_main_returned();
  const bool kept_preload =
      plan.preloaded && (end.ending != Ending::exited || end.main_returned || state.exit_called != 0);
  if (plan.command.file_copying != FileCopying::never && !kept_preload && !reader.has_report()) {
    const std::string mark =
        plan.has_siblings ? plan.cases.front().name.substr(plan.cases.front().name.rfind('/') + 1) : "";
    read_written_files(folder_of(slot, plan.known.program), started, mark, reader);
  }
  transcript.sanitizer_findings().settle(
      {plan.known, plan.framework, slot.stack_reader, folder_of(slot, plan.known.program), starter.process(),
       recorder.latest_case(), plan.cases.size() > 1, transcript.is_exiting()},
      recorder, end);
  recorder.set_time(slot.link.now());
  reader.finish(slot.channels.report().read_from(0), end);
  recorder.finish();
  return end;
}

}  // namespace cordon
