// A program on a pseudo-terminal. Its steps stretch while it waits for a processor, so load does not change them.
#include <algorithm>

#include "child.hpp"
#include "crash_detector.hpp"
#include "guest.hpp"
#include "pseudo_terminal.hpp"
#include "view.hpp"

namespace cordon::terminal {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Duration look_interval = 2ms;
constexpr Duration starting_step = 10ms;
constexpr Duration final_processor_time = 100ms;
// Ends the step of a program that neither sleeps nor gets to run, such as one stuck on a disk.
constexpr Duration longest_stretch = 1s;
// A terminal holds far fewer reads of output than this; only a surviving child could supply more.
constexpr int most_final_reads = 1024;

class ProgramGuest final : public Guest {
 public:
  ProgramGuest(const Program& program, Screen& screen)
      : screen_(screen),
        start_time_(program.start_time),
        terminal_(screen.size()),
        child_(program, terminal_.device()) {}

  ~ProgramGuest() override {
    if (ending_) return;
    try {
      // A program that is awake may be on its way to a crash.
      await_sleep(final_processor_time);
      notice_crash();
    } catch (const std::runtime_error&) {
      // Something else has reaped the program, or the test is over, so there is nothing to learn.
    }
  }

  // Input that came earlier would be echoed, flushed, or encoded for the wrong modes.
  void await_start() override {
    for (Duration waited{}; waited < start_time_ && !ending_; waited += starting_step) {
      const bool asleep = advance(starting_step) != Rest::running;
      const bool has_drawn = !readable_view_of(screen_).empty();
      if (asleep && (has_drawn || terminal_.has_reader())) return;
    }
  }

  void resize(Size size) override { terminal_.resize(size); }

  Rest advance(Duration step_length) override {
    pass(step_length);
    const Rest rest = await_sleep(step_length);
    if (const auto error = notice_crash()) throw Error(*error);
    return rest;
  }

  [[nodiscard]] std::optional<int> exit_status() const override {
    return ending_ ? std::optional(ending_->status) : std::nullopt;
  }

 private:
  // Returns whether there was output.
  bool exchange() {
    const std::string input = screen_.take_input();
    for (const int signal : terminal_.signals_in(input)) crash_detector_.excuse(signal);
    terminal_.write(input);
    const std::string output = terminal_.read();
    crash_detector_.note_output(output);
    screen_.draw(output);
    return !output.empty();
  }

  void pass(Duration time) {
    const Clock::time_point end = Clock::now() + time;
    for (Duration left = time; left > 0ns && !child_.ending(); left = end - Clock::now()) {
      if (!exchange()) terminal_.wait(std::min(left, look_interval));
    }
  }

  // Until the program is asleep with nothing left to draw, has ended, or has run for this long since the last call.
  Rest await_sleep(Duration processor_time) {
    const Clock::time_point give_up = Clock::now() + longest_stretch;
    while (!child_.ending() && Clock::now() < give_up) {
      // This comes first, since it makes the kernel deliver the input and so wake the program.
      const bool unread = terminal_.has_unread_input();
      const Activity first = child_.activity();
      const bool has_had_its_time = first.processor_time - processor_time_ >= processor_time;
      const bool at_rest = first.asleep && !exchange() && slept_since(first) && unread == terminal_.has_unread_input();
      if (at_rest || has_had_its_time) {
        processor_time_ = first.processor_time;
        return !at_rest ? Rest::running : unread ? Rest::input_unread : Rest::idle;
      }
      pass(look_interval);
    }
    return Rest::running;
  }

  // One scan can miss work that moves from one process to another during the scan.
  [[nodiscard]] bool slept_since(const Activity& earlier) {
    const Activity now = child_.activity();
    return now.asleep && now.switches == earlier.switches;
  }

  std::optional<Error> notice_crash() {
    ending_ = child_.ending();
    if (!ending_) return std::nullopt;
    for (int reads = 0; reads < most_final_reads && exchange();) ++reads;
    return crash_detector_.report(child_.pid(), *ending_, readable_view_of(screen_));
  }

  Screen& screen_;
  Duration start_time_;
  PseudoTerminal terminal_;
  Child child_;
  Duration processor_time_{};
  CrashDetector crash_detector_;
  std::optional<Ending> ending_;
};

}  // namespace

std::unique_ptr<Guest> make_guest(const Program& program, Screen& screen) {
  return std::make_unique<ProgramGuest>(program, screen);
}

}  // namespace cordon::terminal
