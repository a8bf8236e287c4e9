// Drives the program that CRASHER names.
#include <gtest/gtest.h>

#include <cordon/terminal.hpp>
#include <cstdlib>

namespace {

using namespace cordon::terminal;

Terminal start(const char* how = "plainly") { return Terminal(Program{{std::getenv("CRASHER"), how}}); }

TEST(T, Escapes) { start().key("enter").run(); }
TEST(T, LeavesItRunning) { start().wait_for("last words"); }
TEST(T, Swallows) { EXPECT_THROW(start().key("enter").run(), Error); }
TEST(T, NeverLooks) { start("at once"); }
TEST(T, Terminates) {
  try {
    start().key("enter").run();
  } catch (const Error&) {
    std::terminate();
  }
}

}  // namespace
