#include "settings.hpp"

#include <gtest/gtest.h>

TEST(Settings, ReadsEachLine) {
  const auto settings = Settings::parse("theme=dark\nwidth=80\n");
  EXPECT_EQ(settings.value_of("theme"), "dark");
  EXPECT_EQ(settings.line_of("width"), 2);
}

// Fails: the value keeps its leading space.
TEST(Settings, TrimsValues) {
  const auto settings = Settings::parse("theme= dark\n");
  EXPECT_EQ(settings.value_of("theme"), "dark");
}

// Crashes: line_of follows a null pointer.
TEST(Settings, MissingKeyHasNoLine) {
  const auto settings = Settings::parse("theme=dark\n");
  EXPECT_EQ(settings.line_of("width"), 0);
}

// Hangs: npos + 1 is 0, so parse never gets past the last line.
TEST(Settings, LastLineNeedsNoNewline) {
  const auto settings = Settings::parse("theme=dark\nwidth=80");
  EXPECT_EQ(settings.value_of("width"), "80");
}
