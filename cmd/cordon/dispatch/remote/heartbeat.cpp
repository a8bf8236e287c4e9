#include "dispatch/remote/heartbeat.hpp"

#include <algorithm>

#include "protocol/codec.hpp"

namespace cordon {

Control Heartbeat::ask(Control::Action action, Duration now) {
  open_.push_back({++asked_, action, now});
  return {.action = action, .question = asked_};
}

std::vector<std::size_t> Heartbeat::take_answer(const Alive& answer, Duration now) {
  if (open_.empty() || answer.question < open_.front().number || answer.question > asked_) {
    throw ProtocolError("a message out of turn");
  }
  std::vector<std::size_t> withdrawn;
  for (; !open_.empty() && open_.front().number <= answer.question; open_.pop_front()) {
    const Question& question = open_.front();
    const bool is_answered = question.number == answer.question;
    if (is_answered) round_trip_ = std::min(round_trip_.value_or(Duration::max()), now - question.asked);
    if (question.action == Control::Action::withdraw) withdrawn.push_back(is_answered ? answer.withdrawn : 0);
  }
  return withdrawn;
}

}  // namespace cordon
