// The pings and withdrawals that one executor has yet to answer, and how long its answers take. No I/O.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "protocol/messages.hpp"

namespace cordon {

class Heartbeat {
 public:
  [[nodiscard]] bool is_all_answered() const { return open_.empty(); }
  [[nodiscard]] std::uint32_t asked() const { return asked_; }
  // The shortest seen, or zero.
  [[nodiscard]] Duration round_trip() const { return round_trip_.value_or(Duration::zero()); }

  // Returns the message to send.
  Control ask(Control::Action action, Duration now);
  // An answer counts for the earlier questions too, which may have been lost when a sandbox's executor was replaced.
  // Returns, for each withdrawal among them, how many requests came back. Throws ProtocolError.
  std::vector<std::size_t> take_answer(const Alive& answer, Duration now);

 private:
  struct Question {
    std::uint32_t number;
    Control::Action action;
    Duration asked;
  };

  std::deque<Question> open_;
  std::uint32_t asked_ = 0;
  std::optional<Duration> round_trip_;
};

}  // namespace cordon
