// Registers a case for each name in the file ./cases, where a zero byte ends a name. A case prints its number,
// then runs ./case.sh with it, if there is one, and fails if that does. ./source may name their file. With
// $REQUIREMENT, a case records that and its number as properties.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace {

class Scripted : public testing::Test {
 public:
  explicit Scripted(int number) : number_(std::to_string(number)) {}

  void TestBody() override {
    std::fprintf(stderr, "<%s>", number_.c_str());
    if (const char* const requirement = std::getenv("REQUIREMENT")) {
      RecordProperty("number", "replaced");
      RecordProperty("number", number_);
      RecordProperty("requirement", requirement);
    }
    if (access("case.sh", X_OK) != 0) return;
    const pid_t child = fork();
    if (child == 0) _exit(execl("./case.sh", "case.sh", number_.c_str(), nullptr));
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }

 private:
  std::string number_;
};

[[maybe_unused]] const int count = [] {
  int number = 0;
  std::string source = __FILE__;
  std::ifstream("source") >> source;
  std::ifstream file("cases");
  for (std::string name; std::getline(file, name, '\0'); ++number) {
    testing::RegisterTest("S", name.c_str(), nullptr, nullptr, source.c_str(), __LINE__,
                          [number] { return new Scripted(number); });
  }
  return number;
}();

}  // namespace
