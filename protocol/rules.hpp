// The rules of one multi-process test: turns calls, process exits and the time into effects. No I/O.
#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "protocol/client_messages.hpp"

namespace cordon {

using Pid = std::int32_t;
// Identifies a call until it is answered.
using Ticket = std::uint64_t;

struct Caller {
  Pid pid = 0;
  std::string command;
};

namespace effect {

struct Answer {
  Ticket ticket = 0;
  std::string value;
};
// A process broke the rules, so the test cannot go on. The call that caused this, if any, gets no answer.
struct Breach {
  enum class Kind : std::uint8_t { protocol, deserted, outlived_promise };
  Kind kind = Kind::protocol;
  Pid culprit = 0;
  std::string text;
  Fault fault;  // how a deserting process ended
};
// After a teardown: stop every process except the caller.
struct StopOthers {
  Pid caller = 0;
};

}  // namespace effect

using Effect = std::variant<effect::Answer, effect::Breach, effect::StopOthers, Failure, ReportedResult, call::Skip>;
using Effects = std::vector<Effect>;

class Rules {
 public:
  // The limit on queued keys, values and reported results. Each item counts as its size plus `bytes_per_item`.
  static constexpr std::size_t most_bytes_held = std::size_t{64} << 20;
  static constexpr std::size_t bytes_per_item = 256;

  Effects take(const Caller& caller, Ticket ticket, Call call, Duration now);
  // The caller no longer waits for this answer.
  void withdraw(Ticket ticket);
  // The process has ended. `how` is Fault::Kind::none if that is unknown.
  Effects close(Pid pid, const Fault& how);
  // Drops the connection without requiring Done, as when a framework reports how the process ends.
  Effects release(Pid pid);
  // Checks the `will_terminate` deadlines. First call `close` for every process that had ended by `now`.
  Effects tick(Duration now);
  // The test is being ended from outside, so missing calls are no longer errors.
  void abandon() { phase_ = Phase::abandoned; }
  // Releases every connection. The queues stay, for another stage of the same test.
  Effects finish();

  [[nodiscard]] std::vector<Pid> connected() const;
  [[nodiscard]] bool is_connected(Pid pid) const { return connections_.contains(pid); }
  [[nodiscard]] bool has_promised(Pid pid) const;
  // Whether it would break the rules by ending now, without calling Done.
  [[nodiscard]] bool owes_done(Pid pid) const;
  // Whether the test's verdict still depends on it.
  [[nodiscard]] bool awaits(Pid pid) const;
  [[nodiscard]] bool is_over() const { return phase_ != Phase::running; }
  // A line for each process that the test still waits for, with the keys that it wants.
  [[nodiscard]] std::string describe_waiting() const;

 private:
  enum class Phase : std::uint8_t { running, awaiting_promises, torn_down, abandoned };

  struct Promise {
    Duration within{};
    Duration made{};
  };
  struct Connection {
    Caller caller;
    std::string name;
    bool may_leave = false;
    std::optional<Promise> promise;
    std::optional<std::int64_t> points_due;
    std::int64_t points_passed = 0;

    [[nodiscard]] std::string title() const;
  };
  struct Waiter {
    Pid pid;
    Ticket ticket;
    std::string key;
  };

  [[nodiscard]] std::string mistake_in(const Call& call, const Connection& from) const;
  void apply(Connection& from, Ticket ticket, Call call, Duration now, Effects& effects);
  void put(call::Put item, Effects& effects);
  std::optional<std::string> get(const std::string& key);
  void tear_down(const Connection& from, Effects& effects);
  void stop_others_if_due(Effects& effects);
  Effects breach(effect::Breach::Kind kind, const Connection& culprit, std::string_view what, Fault fault = {});

  Phase phase_ = Phase::running;
  Pid teardown_caller_ = 0;
  std::map<Pid, Connection> connections_;
  std::map<std::string, std::list<std::string>> queues_;
  std::deque<Waiter> waiters_;
  std::size_t bytes_held_ = 0;
};

}  // namespace cordon
