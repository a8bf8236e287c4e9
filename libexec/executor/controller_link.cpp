#include "executor/controller_link.hpp"

#include <unistd.h>

#include <array>
#include <csignal>

#include "isolation/descriptor.hpp"

namespace cordon {

void ControllerLink::receive() {
  std::array<char, 65536> block;
  const ssize_t size = retry_interrupted([&] { return read(input_, block.data(), block.size()); });
  if (size < 0 && errno == EAGAIN) return;
  if (size <= 0) throw Abandoned();
  decoder_.feed({block.data(), static_cast<std::size_t>(size)});
  while (auto request = decoder_.next()) {
    const auto* const control = std::get_if<Control>(&*request);
    if (control != nullptr && control->action != Control::Action::quit) {
      obey(*control);
      if (copy_) copy_(*control);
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
    case Control::Action::quit: break;
  }
}

std::optional<Request> ControllerLink::take_request() {
  if (requests_.empty()) return std::nullopt;
  Request request = std::move(requests_.front());
  requests_.pop_front();
  ++taken_;
  lifted_ = false;
  return request;
}

void ControllerLink::lift_cancel() { lifted_ = cancel_signal_ != SIGKILL; }

void ControllerLink::send(const Report& report) {
  constexpr std::size_t worth_a_write = 1 << 15;
  encode(report, unsent_);
  if (unsent_.size() >= worth_a_write) flush();
}

void ControllerLink::flush() {
  if (!write_all(output_, unsent_)) throw Abandoned();
  unsent_.clear();
}

}  // namespace cordon
