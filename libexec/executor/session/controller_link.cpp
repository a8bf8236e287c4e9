#include "executor/session/controller_link.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "isolation/descriptor.hpp"
#include "isolation/scratch.hpp"

namespace cordon {

ControllerLink::ControllerLink(int input, int output, std::string scratch, std::function<bool()> must_quit)
    : input_(input), output_(output), scratch_(std::move(scratch)), must_quit_(std::move(must_quit)) {
  fcntl(output_, F_SETFL, fcntl(output_, F_GETFL) | O_NONBLOCK);
}

void ControllerLink::receive() {
  std::array<char, 65536> block;
  const ssize_t size = retry_interrupted([&] { return read(input_, block.data(), block.size()); });
  if (size < 0 && errno == EAGAIN) return;
  if (size <= 0) throw Abandoned();
  decoder_.feed({block.data(), static_cast<std::size_t>(size)});
  digest();
}

void ControllerLink::digest() {
  while (auto request = copy_ && !requests_.empty() ? std::nullopt : decoder_.next()) {
    const auto* const control = std::get_if<Control>(&*request);
    if (control != nullptr && control->action != Control::Action::quit) {
      obey(*control);
      if (copy_) copy_(*control);
    } else if (const auto* const files = std::get_if<MoveFiles>(&*request)) {
      if (!files->kept.starts_with(scratch_ + "/"))
        throw ProtocolError("a request to move files that are outside this executor's folder");
      files->place.empty() ? remove_tree(files->kept) : void(move_tree(files->kept, files->place));
    } else {
      requests_.push_back(std::move(*request));
    }
  }
}

void ControllerLink::obey(const Control& control) {
  switch (control.action) {
    case Control::Action::cancel:
    case Control::Action::kill:
      lifted_ = false;
      cancelled_through_ = taken_ + requests_.size();
      cancel_signal_ = control.action == Control::Action::kill ? SIGKILL : control.signal;
      break;
    case Control::Action::pause: paused_since_ = paused_since_.value_or(monotonic_now()); break;
    case Control::Action::resume:
      if (paused_since_) time_paused_ += monotonic_now() - *paused_since_;
      paused_since_.reset();
      break;
    case Control::Action::ping:
    case Control::Action::withdraw:
      if (!copy_) answer_at_once(control);
      break;
    case Control::Action::quit: break;
  }
}

void ControllerLink::answer_at_once(const Control& control) {
  const bool withdraws = control.action == Control::Action::withdraw;
  const std::size_t withdrawn = std::erase_if(requests_, [&](const Request& request) {
    return withdraws && (std::holds_alternative<List>(request) || std::holds_alternative<Run>(request));
  });
  cancelled_through_ = std::min(cancelled_through_, taken_ + requests_.size());
  encode(Alive{control.question, static_cast<std::uint32_t>(withdrawn), !is_answering_ && requests_.empty()}, unsent_);
  flush();
}

std::optional<Request> ControllerLink::take_request() {
  is_answering_ = false;
  digest();
  if (requests_.empty()) return std::nullopt;
  Request request = std::move(requests_.front());
  requests_.pop_front();
  ++taken_;
  is_answering_ = true;
  reports_ = 0;
  lifted_ = false;
  return request;
}

void ControllerLink::lift_cancel() { lifted_ = cancel_signal_ != SIGKILL; }

void ControllerLink::send(const Report& report) {
  constexpr std::size_t worth_a_write = 1 << 15;
  constexpr std::size_t longest_copy = 4 << 20;
  const std::size_t before = unsent_.size();
  encode(report, unsent_);
  ++reports_;
  if (answer_ && answer_->append(unsent_, before).size() > longest_copy) answer_.reset();
  if (unsent_.size() >= worth_a_write) flush();
}

bool ControllerLink::repeat_answer() {
  if (!last_answer_) return false;
  unsent_ += *last_answer_;
  reports_ = last_reports_;
  return true;
}

void ControllerLink::flush() {
  for (std::string_view rest = unsent_; !rest.empty();) {
    const ssize_t written = retry_interrupted([&] { return write(output_, rest.data(), rest.size()); });
    if (written < 0 && errno != EAGAIN) throw Abandoned();
    written < 0 ? await_reader() : rest.remove_prefix(static_cast<std::size_t>(written));
  }
  unsent_.clear();
}

// While the reader stalls, nothing serves the test either, so that time does not count against its timeout.
void ControllerLink::await_reader() {
  constexpr std::chrono::milliseconds stall{100};
  pollfd writable{output_, POLLOUT, 0};
  for (Duration began = monotonic_now(); poll(&writable, 1, stall.count()) == 0; began = monotonic_now()) {
    if (!paused()) time_paused_ += monotonic_now() - began;
    if (must_quit_()) throw Abandoned();
  }
}

}  // namespace cordon
