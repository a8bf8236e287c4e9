#include <gtest/gtest.h>

#include <cordon/terminal.hpp>

using namespace cordon::terminal;
using namespace std::chrono_literals;

TEST(Menu, MovesTheHighlight) {
  Terminal menu(Program{{MENU_PATH}}, {40, 5});
  menu.key("j").run();
  EXPECT_TRUE(menu.cell(menu.wait_for("pear")).reverse) << menu.view();
  EXPECT_EQ(menu.key("q").wait_for_exit(), 0);
}

// Finds the bug. cordon reports it as unresolved, with the menu's stack and its last screen.
TEST(Menu, DeletesFromAnEmptyList) {
  Terminal menu(Program{{MENU_PATH}}, {40, 5});
  menu.key("d").key("d").key("d").run();
  EXPECT_FALSE(menu.find_text("pear"));
}

// An app in this process lives on virtual time, so its hour passes at once.
TEST(Timer, RingsAfterAnHour) {
  Duration left = 1h;
  Terminal timer(App{[&](std::string_view /*input*/, Duration step) { return (left -= step) > 0s ? "" : "\rRing!"; }});
  timer.set_step_length(1min);
  timer.run_steps(59);
  EXPECT_EQ(timer.readable_view(), "");
  timer.step();
  EXPECT_EQ(timer.readable_view(), "Ring!\n");
}
