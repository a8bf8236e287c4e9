// Staged tests of a file that is only ever appended to.
#include <unistd.h>

#include <cordon/test.hpp>
#include <cstdio>

namespace {

struct Journal : cordon::client::Fixture {
  void setup() override {
    file = std::tmpfile();
    CORDON_REQUIRE(file != nullptr);
  }

  void teardown() override {
    if (file != nullptr) CORDON_CHECK_EQ(std::fclose(file), 0);
  }

  std::FILE* file = nullptr;
};

}  // namespace

CORDON_FIXTURE_TEST(Journal, starts_empty, "files") { CORDON_CHECK_EQ(std::ftell(file), 0); }

CORDON_FIXTURE_TEST(Journal, grows_by_each_entry, "files") {
  std::fputs("opened\n", file);
  CORDON_CHECK_EQ(std::ftell(file), 7);
}

CORDON_TEST(reports_a_full_disk) {
  std::FILE* const full = std::fopen("/dev/full", "w");
  if (full == nullptr) CORDON_SKIP("there is no /dev/full");
  std::fputs("opened\n", full);
  CORDON_CHECK_NE(std::fclose(full), 0);
}
