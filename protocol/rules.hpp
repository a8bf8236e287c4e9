// The rules of one multi-process test: calls, ends of processes and time go in, effects come out. No I/O.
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
// Tells one call from another until it is answered.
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
// The test cannot go on. The call that caused this, if any, gets no answer.
struct Breach {
  enum class Kind : std::uint8_t { protocol, deserted, outlived_promise };
  Kind kind = Kind::protocol;
  Pid culprit = 0;
  std::string text;
};
// After a teardown, it is time to stop all processes but the one that called.
struct StopOthers {
  Pid caller = 0;
};

}  // namespace effect

using Effect = std::variant<effect::Answer, effect::Breach, effect::StopOthers, Failure, ReportedResult, call::Skip>;
using Effects = std::vector<Effect>;

class Rules {
 public:
  // Of queued keys and values and of reported results, each counted with `bytes_per_item` more.
  static constexpr std::size_t most_bytes_held = std::size_t{64} << 20;
  static constexpr std::size_t bytes_per_item = 256;

  Effects take(const Caller& caller, Ticket ticket, Call call, Duration now);
  // Whoever waited for this answer has gone.
  void withdraw(Ticket ticket);
  // The process has ended. `how` may be empty.
  Effects close(Pid pid, std::string_view how);
  // Its framework answers for how its part ends, so it needs no Done.
  Effects release(Pid pid);
  // Call it only after `close` for all that had ended by `now`.
  Effects tick(Duration now);
  // The test is being ended from outside, so nobody is to blame for what is left undone.
  void abandon() { phase_ = Phase::abandoned; }
  // Releases every connection. The queues stay, for another stage of the same test.
  Effects finish();

  [[nodiscard]] std::vector<Pid> connected() const;
  [[nodiscard]] bool is_connected(Pid pid) const { return connections_.contains(pid); }
  [[nodiscard]] bool has_promised(Pid pid) const;
  // Whether its end would now be a desertion.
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
  Effects breach(effect::Breach::Kind kind, const Connection& culprit, std::string_view what);

  Phase phase_ = Phase::running;
  Pid teardown_caller_ = 0;
  std::map<Pid, Connection> connections_;
  std::map<std::string, std::list<std::string>> queues_;
  std::deque<Waiter> waiters_;
  std::size_t bytes_held_ = 0;
};

}  // namespace cordon
