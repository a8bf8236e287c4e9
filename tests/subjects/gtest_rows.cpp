// Cases that no short filter selects: namesakes, look-alikes and, on request, thousands with long names.
#include <gtest/gtest.h>

#include <fstream>
#include <thread>

#include "habit.hpp"

namespace {

struct Row : testing::Test {
  explicit Row(bool is_good) : is_good(is_good) {}
  void TestBody() override {
    if (!is_good) std::ofstream("log", std::ios::app) << "bad ";
    RecordProperty("good", is_good ? 1 : 0);
    EXPECT_TRUE(is_good);
  }
  bool is_good;
};

void add(const char* suite, const std::string& name, bool is_good) {
  testing::RegisterTest(suite, name.c_str(), nullptr, nullptr, __FILE__, __LINE__, [=] { return new Row(is_good); });
}

}  // namespace

int main(int count, char** words) {
  if (has_habit("starts-thread")) std::thread([] {}).join();
  testing::InitGoogleTest(&count, words);
  add("Rows", "twin", true);
  add("Rows", "twin", false);
  add("Rows", "a-b", true);
  add("Rows", "a_b", false);
  add("Off", "DISABLED_Row", false);
  for (int row = 0; has_habit("many") && row < 600; ++row)
    add("Many", std::string(200, 'x') + std::to_string(row), true);
  return RUN_ALL_TESTS();  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): GoogleTest owns the factories
}
