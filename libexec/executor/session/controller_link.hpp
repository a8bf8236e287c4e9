// The executor's two pipes, and the state that the controller sets through them.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "protocol/codec.hpp"

namespace cordon {

// The controller has gone, or a signal has told the executor to exit. All tests are killed.
class Abandoned : public std::runtime_error {
 public:
  Abandoned() : std::runtime_error("abandoned") {}
};

class ControllerLink {
 public:
  // Files are moved only out of `scratch`. `must_quit` is asked while the controller takes no reports.
  ControllerLink(int input, int output, std::string scratch, std::function<bool()> must_quit);

  [[nodiscard]] int input() const { return input_; }
  // Reads once, so it blocks unless the input is ready.
  void receive();
  // Decodes what has been read. While controls are copied, it stops at a request, so that no control overtakes one.
  void digest();
  // Returns the next request, which becomes the current one. The only Control that it returns is `quit`.
  std::optional<Request> take_request();

  // From now on, each Control but `quit` is also given to this.
  void copy_controls_to(std::function<void(const Control&)> copy) { copy_ = std::move(copy); }

  void send(const Report& report);
  void flush();
  // Since the current request was taken.
  [[nodiscard]] std::uint64_t reports_sent() const { return reports_; }
  // Keeps a copy of what is sent from now on, unless it grows very large.
  void begin_answer() { answer_.emplace(); }
  void end_answer() {
    last_answer_ = std::exchange(answer_, std::nullopt);
    last_reports_ = reports_;
  }
  // False when there is no copy.
  bool repeat_answer();

  // The signal with which the current request was cancelled, or 0.
  [[nodiscard]] int cancel_signal() const { return taken_ <= cancelled_through_ && !lifted_ ? cancel_signal_ : 0; }
  // Lets the teardown of a cancelled request run, unless the cancellation was a kill.
  void lift_cancel();
  [[nodiscard]] bool paused() const { return paused_since_.has_value(); }
  // A clock that stands still while the run is paused, or the controller takes no reports.
  [[nodiscard]] Duration now() const { return time_of(paused_since_.value_or(monotonic_now())); }
  [[nodiscard]] Duration time_of(Duration monotonic) const { return monotonic - time_paused_; }

 private:
  static Duration monotonic_now() { return std::chrono::steady_clock::now().time_since_epoch(); }
  void await_reader();
  void obey(const Control& control);
  void answer_at_once(const Control& control);

  int input_;
  int output_;
  std::string scratch_;
  std::function<bool()> must_quit_;
  Decoder<Request> decoder_;
  std::deque<Request> requests_;
  std::string unsent_;
  std::optional<std::string> answer_;
  std::optional<std::string> last_answer_;
  std::function<void(const Control&)> copy_;
  std::uint64_t reports_ = 0;
  std::uint64_t last_reports_ = 0;
  bool is_answering_ = false;
  std::uint64_t taken_ = 0;
  std::uint64_t cancelled_through_ = 0;
  int cancel_signal_ = 0;
  bool lifted_ = false;
  std::optional<Duration> paused_since_;
  Duration time_paused_{};
};

}  // namespace cordon
