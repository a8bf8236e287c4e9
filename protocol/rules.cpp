#include "protocol/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "protocol/overloaded.hpp"

namespace cordon {
namespace {

using Breach = effect::Breach;

constexpr std::size_t longest_label = 200;

std::string label(std::string_view text) {
  return std::string(text.substr(0, longest_label)) + (text.size() > longest_label ? "..." : "");
}

Failure failure(std::string text, Failure::Kind kind = Failure::Kind::assertion) {
  return {kind, Stage::unknown, std::move(text)};
}

std::size_t bytes_to_hold(const Call& call) {
  if (const auto* const put = std::get_if<call::Put>(&call)) {
    return put->key.size() + put->value.size() + Rules::bytes_per_item;
  }
  const auto* const result = std::get_if<ReportedResult>(&call);
  return result != nullptr ? result->name.size() + result->message.size() + Rules::bytes_per_item : 0;
}

template <typename... Kinds>
bool is_one_of(const Call& call) {
  return (std::holds_alternative<Kinds>(call) || ...);
}

bool opens_connection(const Call& call) {
  return !is_one_of<call::OnBehalf, call::Misuse, call::FailCheck, call::Skip, call::ObserveChild, call::ChildCrashed,
                    call::FaultOfChild>(call);
}

}  // namespace

std::string Rules::Connection::title() const {
  if (!name.empty()) return fmt::format("{} (process {})", name, caller.pid);
  if (caller.command.empty()) return fmt::format("process {}", caller.pid);
  return fmt::format("process {} ({})", caller.pid, label(caller.command.substr(0, caller.command.find('\n'))));
}

std::string Rules::mistake_in(const Call& call, const Connection& from) const {
  if (bytes_held_ + bytes_to_hold(call) > most_bytes_held) {
    return fmt::format("took the test's queued values and results past {} MiB", most_bytes_held >> 20);
  }
  return std::visit(
      Overloaded{
          [&](const call::Done&) -> std::string { return from.promise ? "called done after will_terminate" : ""; },
          [&](const call::Teardown&) -> std::string {
            return from.promise ? "called teardown after will_terminate" : "";
          },
          [&](const call::WillTerminate& promise) -> std::string {
            if (from.promise) return "called will_terminate a second time";
            return promise.within < Duration::zero() ? "gave will_terminate a negative time" : "";
          },
          [&](const call::SetTestPointCount& points) -> std::string {
            if (from.points_due) return "set its count of test points a second time";
            return points.count < 0 ? "set a negative count of test points" : "";
          },
          [&](const call::PassTestPoint&) -> std::string {
            return from.points_due ? "" : "passed a test point before setting their count";
          },
          [](const ReportedResult& result) -> std::string {
            if (result.name.empty()) return "reported a result without a name";
            return result.elapsed < Duration::zero() ? "reported a negative time" : "";
          },
          [](const call::OnBehalf&) -> std::string { return "sent onBehalf twice for one call"; },
          [](const call::Misuse& misuse) { return "made a bad call: " + misuse.why; },
          [](const auto&) { return std::string(); },
      },
      call);
}

Effects Rules::take(const Caller& caller, Ticket ticket, Call call, Duration now) {
  Connection unconnected{caller};
  const bool is_kept = opens_connection(call) || is_connected(caller.pid);
  Connection& from = is_kept ? connections_.try_emplace(caller.pid, unconnected).first->second : unconnected;
  if (const std::string mistake = mistake_in(call, from); !mistake.empty()) {
    return breach(Breach::Kind::protocol, from, mistake);
  }
  bytes_held_ += bytes_to_hold(call);
  Effects effects;
  apply(from, ticket, std::move(call), now, effects);
  return effects;
}

// The answer is the last effect, so that the others have happened by the time the caller continues.
void Rules::apply(Connection& from, Ticket ticket, Call call, Duration now, Effects& effects) {
  std::optional<std::string> answer = "";
  std::visit(Overloaded{
                 [&](call::Identify& identity) { from.name = label(identity.name); },
                 [&](ReportedResult& result) {
                   if (result.failed) {
                     effects.emplace_back(failure(fmt::format("{}: {} failed{}{}", from.title(), result.name,
                                                              result.message.empty() ? "" : ": ", result.message)));
                   }
                   effects.emplace_back(std::move(result));
                 },
                 [&](call::Fail& fail) { effects.emplace_back(failure(from.title() + ": " + fail.message)); },
                 [&](call::Done&) { from.may_leave = true; },
                 [&](call::Teardown&) {
                   from.may_leave = true;
                   tear_down(from, effects);
                 },
                 [&](call::WillTerminate& promise) {
                   from.promise = {promise.within, now};
                 },
                 [&](call::SetTestPointCount& points) { from.points_due = points.count; },
                 [&](call::PassTestPoint&) { ++from.points_passed; },
                 [&](call::Put& item) { put(std::move(item), effects); },
                 [&](call::Get& wanted) {
                   answer = get(wanted.key);
                   if (!answer) waiters_.push_back({from.caller.pid, ticket, std::move(wanted.key)});
                 },
                 [&](call::FailCheck& check) { effects.emplace_back(std::move(check.failure)); },
                 [&](call::Skip& skip) { effects.emplace_back(std::move(skip)); },
                 [&](call::ChildCrashed& crash) {
                   effects.emplace_back(failure(std::move(crash.message), Failure::Kind::crash));
                 },
                 [](auto&) {},
             },
             call);
  if (answer) effects.emplace_back(effect::Answer{ticket, std::move(*answer)});
}

void Rules::put(call::Put item, Effects& effects) {
  queues_[item.key].push_back(std::move(item.value));
  const auto waiter = std::ranges::find(waiters_, item.key, &Waiter::key);
  if (waiter == waiters_.end()) return;
  effects.emplace_back(effect::Answer{waiter->ticket, *get(item.key)});
  waiters_.erase(waiter);
}

std::optional<std::string> Rules::get(const std::string& key) {
  const auto queue = queues_.find(key);
  if (queue == queues_.end()) return std::nullopt;
  std::string value = std::move(queue->second.front());
  queue->second.pop_front();
  if (queue->second.empty()) queues_.erase(queue);
  bytes_held_ -= key.size() + value.size() + bytes_per_item;
  return value;
}

void Rules::withdraw(Ticket ticket) {
  std::erase_if(waiters_, [&](const Waiter& waiter) { return waiter.ticket == ticket; });
}

void Rules::tear_down(const Connection& from, Effects& effects) {
  if (is_over()) return;
  for (const auto& [pid, other] : connections_) {
    if (!owes_done(pid)) continue;
    effects.emplace_back(failure(
        fmt::format("{} was still connected, without done, when {} called teardown", other.title(), from.title())));
  }
  phase_ = Phase::awaiting_promises;
  teardown_caller_ = from.caller.pid;
  stop_others_if_due(effects);
}

void Rules::stop_others_if_due(Effects& effects) {
  const auto has_promise = [](const auto& entry) { return entry.second.promise.has_value(); };
  if (phase_ != Phase::awaiting_promises || std::any_of(connections_.begin(), connections_.end(), has_promise)) return;
  phase_ = Phase::torn_down;
  effects.emplace_back(effect::StopOthers{teardown_caller_});
}

Effects Rules::breach(Breach::Kind kind, const Connection& culprit, std::string_view what, Fault fault) {
  abandon();
  return {Breach{kind, culprit.caller.pid, fmt::format("{} {}", culprit.title(), what), std::move(fault)}};
}

Effects Rules::close(Pid pid, const Fault& how) {
  if (!owes_done(pid)) return release(pid);
  Effects effects =
      breach(Breach::Kind::deserted, connections_.at(pid),
             how.kind == Fault::Kind::none ? "ended without done" : "ended without done: " + describe(how), how);
  release(pid);
  return effects;
}

Effects Rules::release(Pid pid) {
  const auto entry = connections_.extract(pid);
  if (!entry) return {};
  std::erase_if(waiters_, [&](const Waiter& waiter) { return waiter.pid == pid; });
  const Connection& gone = entry.mapped();
  Effects effects;
  if (phase_ != Phase::abandoned && gone.points_passed != gone.points_due.value_or(0)) {
    effects.emplace_back(
        failure(fmt::format("{} passed {} of {} test points", gone.title(), gone.points_passed, *gone.points_due),
                Failure::Kind::test_points));
  }
  stop_others_if_due(effects);
  return effects;
}

Effects Rules::tick(Duration now) {
  for (const auto& [pid, one] : connections_) {
    if (phase_ == Phase::abandoned || !one.promise || now - one.promise->made <= one.promise->within) continue;
    return breach(Breach::Kind::outlived_promise, one,
                  fmt::format("lived longer than the {:g} s that it gave to will_terminate",
                              std::chrono::duration<double>(one.promise->within).count()));
  }
  return {};
}

Effects Rules::finish() {
  if (phase_ == Phase::awaiting_promises) phase_ = Phase::torn_down;
  Effects effects;
  for (const Pid pid : connected()) {
    for (Effect& effect : release(pid)) effects.push_back(std::move(effect));
  }
  phase_ = Phase::running;
  return effects;
}

std::vector<Pid> Rules::connected() const {
  std::vector<Pid> pids;
  pids.reserve(connections_.size());
  for (const auto& [pid, connection] : connections_) pids.push_back(pid);
  return pids;
}

bool Rules::has_promised(Pid pid) const { return is_connected(pid) && connections_.at(pid).promise; }

bool Rules::owes_done(Pid pid) const {
  return !is_over() && is_connected(pid) && !connections_.at(pid).may_leave && !has_promised(pid);
}

bool Rules::awaits(Pid pid) const { return owes_done(pid) || (has_promised(pid) && phase_ != Phase::abandoned); }

std::string Rules::describe_waiting() const {
  std::string lines;
  const auto add = [&](Pid pid, std::string_view what) {
    lines += fmt::format("{}{} {}", lines.empty() ? "" : "\n", connections_.at(pid).title(), what);
  };
  for (const Waiter& waiter : waiters_) add(waiter.pid, fmt::format("waits for the key '{}'", label(waiter.key)));
  for (const Pid pid : connected()) {
    const bool waits = std::ranges::count(waiters_, pid, &Waiter::pid) > 0;
    if (awaits(pid) && !waits) add(pid, has_promised(pid) ? "has yet to terminate" : "has not called done");
  }
  return lines;
}

}  // namespace cordon
