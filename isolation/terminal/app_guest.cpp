// An app in this process, on virtual time.
#include "guest.hpp"

namespace cordon::terminal {
namespace {

// As a terminal's line discipline does for a program.
std::string with_carriage_returns(std::string_view output) {
  std::string translated;
  for (const char byte : output) {
    if (byte == '\n') translated += '\r';
    translated += byte;
  }
  return translated;
}

class AppGuest final : public Guest {
 public:
  AppGuest(App app, Screen& screen) : app_(std::move(app)), screen_(screen) {
    if (!app_.update) throw Error("the app has no update function");
    resize(screen.size());
  }

  void resize(Size size) override {
    if (app_.resize) app_.resize(size);
  }

  Rest advance(Duration step_length) override {
    screen_.draw(with_carriage_returns(app_.update(screen_.take_input(), step_length)));
    if (app_.exit_status) exit_status_ = app_.exit_status();
    return screen_.has_input() ? Rest::input_unread : Rest::idle;
  }

  [[nodiscard]] std::optional<int> exit_status() const override { return exit_status_; }

 private:
  App app_;
  Screen& screen_;
  std::optional<int> exit_status_;
};

}  // namespace

std::unique_ptr<Guest> make_guest(App app, Screen& screen) {
  return std::make_unique<AppGuest>(std::move(app), screen);
}

}  // namespace cordon::terminal
