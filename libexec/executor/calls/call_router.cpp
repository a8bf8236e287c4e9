#include "executor/calls/call_router.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "protocol/overloaded.hpp"

namespace cordon {
namespace {

constexpr auto look_interval = std::chrono::milliseconds(10);
constexpr std::uint32_t most_ancestors = 32;

bool is_stop_signal(int signal) { return signal == SIGTERM || signal == SIGKILL; }

}  // namespace

CallRouter::CallRouter(Slot& slot, const Supervision& supervision, CaseRecorder& recorder, bool may_trace)
    : slot_(slot),
      supervision_(supervision),
      recorder_(recorder),
      // A process that is kept for a fixture would outlive its tracer.
      may_trace_(may_trace && supervision.tracing == Tracing::from_start && !supervision.keep_processes),
      processes_(slot.stack_reader) {
  slot.calls.repair();
}

void CallRouter::start_companion(const SpawnPlan& plan, bool traceable) {
  Spawned spawned(plan);
  slot_.affinity.free_spawned(spawned.pid());
  CpuAffinity::bind(spawned.pid(), supervision_.processors);
  TrackedProcess& tracked = processes_.add(process_info(spawned.pid()).value_or(ProcessInfo{spawned.pid()}));
  tracked.command.clear();
  for (const std::string& word : plan.command) tracked.command += (tracked.command.empty() ? "" : " ") + word;
  tracked.spawned = std::move(spawned);
  const pid_t pid = tracked.process.pid;
  if (traceable && may_trace_) processes_.trace(tracked, [this, pid] { return wants_exit_stack_of(pid); });
  current_rules();
  tracked.spawned->release();
}

// The main process moves on from case to case. Any other process stays with the case in which it first called.
Rules& CallRouter::current_rules() {
  if (const std::uint32_t left = std::exchange(current_, recorder_.current_case()); left != current_) {
    if (cases_.contains(left)) carry_out(left, cases_[left].release(main_));
  }
  return cases_[current_];
}

std::uint32_t CallRouter::case_of(pid_t pid) const {
  const auto found = case_by_pid_.find(pid);
  return found != case_by_pid_.end() ? found->second : current_;
}

bool CallRouter::is_started_by_executor(pid_t pid) {
  const TrackedProcess* const tracked = processes_.find(pid);
  return pid == main_ || (tracked != nullptr && tracked->spawned);
}

// A shell may exec its last command, so the sender may have the pid of the shell that called earlier.
std::optional<ProcessInfo> CallRouter::caller_of(const IncomingCall& incoming) {
  std::optional<ProcessInfo> process = process_info(incoming.sender);
  for (std::uint32_t left = std::min(incoming.ancestors, most_ancestors); process && left > 0; --left) {
    if (is_started_by_executor(process->pid) || cases_[case_of(process->pid)].is_connected(process->pid)) break;
    const bool is_orphan = process->parent == getpid() ||
                           (slot_.server && process->parent == slot_.server->process() && process->parent != main_);
    process = is_orphan ? std::nullopt : process_info(process->parent);
  }
  return process && !process->has_ended() ? process : std::nullopt;
}

TrackedProcess& CallRouter::meet(const ProcessInfo& process) {
  TrackedProcess* known = processes_.find(process.pid);
  if (known != nullptr && known->process.start_time != process.start_time) close(*std::exchange(known, nullptr));
  TrackedProcess& tracked = known != nullptr ? *known : processes_.add(process);
  case_by_pid_.try_emplace(process.pid, current_);
  if (may_trace_ && known == nullptr)
    processes_.trace(tracked, [this, pid = process.pid] { return wants_exit_stack_of(pid); });
  return tracked;
}

void CallRouter::observe(const ProcessInfo& child) {
  TrackedProcess* const known = processes_.find(child.pid);
  const bool is_new = known == nullptr || known->process.start_time != child.start_time;
  TrackedProcess& tracked = is_new ? processes_.add(child) : *known;
  if (is_new) tracked.command.clear();  // before its exec, it shows its parent's command
  tracked.is_observed = true;
  case_by_pid_.try_emplace(child.pid, current_);
  if (may_trace_) processes_.trace(tracked, [&tracked] { return tracked.tracer->has_handled_fault(); });
}

void CallRouter::serve(const std::function<void()>& catch_up) {
  Incoming incoming = slot_.calls.receive();
  for (const Ticket ticket : incoming.withdrawn) {
    for (auto& [index, rules] : cases_) rules.withdraw(ticket);
  }
  if (!incoming.calls.empty()) catch_up();
  for (IncomingCall& call : incoming.calls) take(std::move(call));
}

void CallRouter::take(IncomingCall incoming) {
  current_rules();
  const bool is_teardown = std::holds_alternative<call::Teardown>(incoming.call);
  if (is_teardown) {
    note_ends();
    teardown_senders_.insert(incoming.sender);
  }
  const std::optional<ProcessInfo> caller = caller_of(incoming);
  if (!caller || incoming.cut_short) return take_from_departed(std::move(incoming));
  const pid_t pid = caller->pid;
  incoming.ancestors > 0 ? void(scripts_.insert(pid)) : void(scripts_.erase(pid));
  if (pid != incoming.sender && std::holds_alternative<call::Get>(incoming.call))
    getters_for_scripts_.insert(incoming.sender);
  // A forked child shows the arguments of its fork server, which name another case.
  const std::string command = pid != main_ ? meet(*caller).command : reports_cases_ ? "" : command_of(pid);
  if (const auto* const wanted = std::get_if<call::ObserveChild>(&incoming.call)) {
    const auto child = process_info(wanted->pid);
    if (child && child->parent == pid) observe(*child);
  }
  if (const auto* const asked = std::get_if<call::FaultOfChild>(&incoming.call)) {
    TrackedProcess* const child = processes_.find(asked->pid);
    return slot_.calls.answer(incoming.ticket, reply::Acknowledged{child != nullptr ? child->fault() : ""});
  }
  const auto* const crash = std::get_if<call::ChildCrashed>(&incoming.call);
  if (TrackedProcess* const child = crash != nullptr ? processes_.find(crash->pid) : nullptr) {
    incoming.call = call::FailCheck{
        {Failure::Kind::crash, Stage::unknown, crash->message, child->take_stacks(slot_.stack_reader).stacks}};
  }
  const std::uint32_t index = case_of(pid);
  carry_out(index, cases_[index].take({pid, command}, incoming.ticket, std::move(incoming.call), now()));
}

// A call whose sender has ended is ignored, since it may have been killed midway. A failure still counts.
void CallRouter::take_from_departed(IncomingCall incoming) {
  const std::uint32_t index = case_of(incoming.sender);
  Rules& rules = cases_[index];
  const auto* const result = std::get_if<ReportedResult>(&incoming.call);
  const auto* const failure = std::get_if<call::Fail>(&incoming.call);
  if (failure != nullptr || (result != nullptr && result->failed)) {
    const std::string text = failure != nullptr ? failure->message : result->name + " failed: " + result->message;
    incoming.call = call::FailCheck{{Failure::Kind::assertion, Stage::unknown, text}};
  }
  const bool was_to_end = abandoned_ || rules.is_over() || rules.has_promised(incoming.sender);
  if (std::holds_alternative<call::FailCheck>(incoming.call) ||
      (std::holds_alternative<call::Misuse>(incoming.call) && !(incoming.cut_short && was_to_end))) {
    carry_out(index, rules.take({incoming.sender}, incoming.ticket, std::move(incoming.call), now()));
  }
  slot_.calls.answer(incoming.ticket, reply::Refused{"the process that this call was made for has ended"});
}

bool CallRouter::take_status(pid_t thread, int status) {
  if (!processes_.take_status(thread, status)) return false;
  if (!WIFSTOPPED(status)) next_look_ = {};
  return true;
}

void CallRouter::note_ends() {
  std::map<pid_t, TrackedProcess>& processes = processes_.all();
  for (auto place = processes.begin(); place != processes.end();) {
    TrackedProcess& tracked = place->second;
    const bool has_ended = tracked.has_ended();
    if (has_ended) close(tracked);
    place = has_ended && !tracked.is_observed ? processes.erase(place) : std::next(place);
  }
}

void CallRouter::check_processes() {
  if (!is_in_use() || now() < next_look_) return;
  const Duration time = now();
  next_look_ = time + look_interval;
  current_rules();
  note_ends();
  for (auto& [index, rules] : cases_) carry_out(index, rules.tick(time));
  if (!stop_deadline_ || time < *stop_deadline_) return;
  for (const ProcessInfo& process : stopped_) send_signal(process, SIGKILL);
  if (!reports_cases_ && !early_end_ && !main_has_ended_) early_end_ = {Ending::dismissed};
}

// A shell exits with 128 + N when its command is stopped by signal N.
bool CallRouter::is_excused(pid_t pid, int wait_status) {
  if (cases_[case_of(pid)].has_promised(pid)) return true;
  if (stopped_.empty()) return false;
  if (WIFSIGNALED(wait_status)) return is_stop_signal(WTERMSIG(wait_status));
  return is_stop_signal(WEXITSTATUS(wait_status) - 128) ||
         std::ranges::any_of(stopped_, [&](const ProcessInfo& process) { return process.pid == pid; });
}

void CallRouter::close(TrackedProcess& tracked) {
  const pid_t pid = tracked.process.pid;
  const int status = tracked.wait_status.value_or(0);
  const bool went_wrong = tracked.spawned && status != 0 && !abandoned_ && !is_excused(pid, status);
  const std::uint32_t index = case_of(pid);
  carry_out(index, cases_[index].close(pid, tracked.how_it_ended()));
  case_by_pid_.erase(pid);
  if (!went_wrong || early_end_) return;
  if (const auto failure = tracked.spawned->failure()) {
    early_end_ = {Ending::not_spawned, *failure, Snapshot{}};
  } else if (WIFSIGNALED(status)) {
    early_end_ = {Ending::crashed, fmt::format("{} in {}", describe(tracked.how_it_ended()), tracked.command),
                  tracked.take_stacks(slot_.stack_reader), 0, tracked.how_it_ended()};
  } else {
    early_end_ = {Ending::exited, tracked.command, Snapshot{}, WEXITSTATUS(status)};
  }
}

bool CallRouter::close_main(int wait_status, const std::optional<Evidence>& evidence) {
  Rules& rules = current_rules();
  main_has_ended_ = true;
  const bool excused = reports_cases_ ? rules.has_promised(main_) : is_excused(main_, wait_status);
  note_ends();
  carry_out(current_, reports_cases_ ? rules.release(main_) : rules.close(main_, ending_of(wait_status, evidence)));
  return excused;
}

// The stack of a shell at its `exit` says nothing about the test.
bool CallRouter::wants_exit_stack_of(pid_t pid) {
  if (!is_in_use() || scripts_.contains(pid) || (pid == main_ && reports_cases_)) return false;
  return cases_[case_of(pid)].owes_done(pid);
}

bool CallRouter::awaits_any(const std::vector<ProcessInfo>& processes) {
  const auto is_among = [&](pid_t pid) {
    return std::ranges::any_of(processes, [&](const ProcessInfo& one) { return one.pid == pid; });
  };
  return std::ranges::any_of(processes_.all(), [&](const auto& entry) {
    const auto& [pid, tracked] = entry;
    if (tracked.spawned && !is_torn_down()) return true;
    if (!cases_[case_of(pid)].awaits(pid)) return false;
    // If one has just ended, its end must be handled first.
    const auto process = process_info(pid);
    return is_among(pid) || !process || process->has_ended();
  });
}

std::string CallRouter::describe_waiting() {
  std::string text;
  for (const auto& [index, rules] : cases_) {
    const std::string lines = rules.describe_waiting();
    text += text.empty() || lines.empty() ? lines : "\n" + lines;
  }
  return text;
}

void CallRouter::abandon() {
  abandoned_ = true;
  if (is_in_use()) current_rules().abandon();
}

void CallRouter::carry_out(std::uint32_t index, Effects effects) {
  for (Effect& effect : effects) {
    std::visit(Overloaded{
                   [&](effect::Answer& answer) {
                     slot_.calls.answer(answer.ticket, reply::Acknowledged{std::move(answer.value)});
                   },
                   [&](effect::Breach& breach) { carry_out(index, breach); },
                   [&](effect::StopOthers& stop) { stop_others(index, stop.caller); },
                   [&](Failure& failure) { recorder_.fail(index, std::move(failure)); },
                   [&](ReportedResult& result) {
                     slot_.link.send(ResultReported{index, std::move(result)});
                   },
                   [&](call::Skip& skip) {
                     slot_.link.send(CaseSkipped{index, std::move(skip.reason)});
                   },
               },
               effect);
  }
}

void CallRouter::carry_out(std::uint32_t index, const effect::Breach& breach) {
  using Kind = effect::Breach::Kind;
  if (early_end_ && index == current_) return;
  TrackedProcess* const tracked = processes_.find(breach.culprit);
  std::optional<Snapshot> snapshot;
  if (breach.culprit != main_) {
    snapshot = tracked != nullptr ? tracked->take_stacks(slot_.stack_reader) : Snapshot{};
  } else if (!main_has_ended_) {
    snapshot = take_snapshot({main_, main_}, slot_.stack_reader);
  }
  // Once the process has moved on to the next case, this one can no longer be interrupted.
  const bool interrupts = index == current_ && main_ != 0 && !abandoned_;
  if (breach.kind == Kind::outlived_promise || !interrupts) {
    const Failure::Kind kind = breach.kind == Kind::protocol   ? Failure::Kind::protocol
                               : breach.kind == Kind::deserted ? Failure::Kind::no_done
                                                               : Failure::Kind::assertion;
    recorder_.fail(index, {kind, Stage::unknown, breach.text, snapshot.value_or(Snapshot{}).stacks, breach.fault});
  }
  if (!interrupts) {
    if (tracked != nullptr) send_signal(tracked->process, SIGKILL);
  } else if (breach.kind == Kind::outlived_promise) {
    early_end_ = {Ending::dismissed};
  } else {
    early_end_ = {breach.kind == Kind::protocol ? Ending::garbled : Ending::deserted, breach.text, snapshot, 0,
                  breach.fault};
  }
}

void CallRouter::stop_others(std::uint32_t index, pid_t caller) {
  for (const ProcessInfo& process : descendants(slot_.kept)) {
    const pid_t pid = process.pid;
    const bool is_server = slot_.server && pid == slot_.server->process() && pid != main_;
    const bool is_spared = pid == caller || teardown_senders_.contains(pid) || (pid == main_ && reports_cases_);
    if (is_server || is_spared || process.has_ended() || case_of(pid) != index) continue;
    stopped_.push_back(process);
    send_signal(process, SIGTERM);
    send_signal(process, SIGCONT);
  }
  stop_deadline_ = now() + supervision_.grace;
}

std::optional<EarlyEnd> CallRouter::end_stage() {
  serve([] {});
  note_ends();
  for (auto& [index, rules] : cases_) {
    if (rules.is_over()) carry_out(index, rules.finish());
  }
  main_ = 0;
  main_has_ended_ = abandoned_ = false;
  teardown_senders_.clear();
  stopped_.clear();
  stop_deadline_.reset();
  return std::exchange(early_end_, std::nullopt);
}

void CallRouter::finish() {
  for (auto& [index, rules] : cases_) carry_out(index, rules.finish());
  slot_.calls.hang_up_all();
}

}  // namespace cordon
