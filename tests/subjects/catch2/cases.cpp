// Cases that end in every way. Tags choose among them, and SUBJECT_NAMES adds more.
#include <cstdio>
#include <deque>
#include <fstream>
#include <iostream>
#include <stdexcept>

#include "catch2/framework.hpp"
#include "faults.hpp"

namespace {

// Registers a case for each name in the file, where a zero byte ends each. One prints its place and, if odd, fails.
struct Numbered final : Catch::ITestInvoker {
  explicit Numbered(std::size_t place) : place(place) {}
  void invoke() const override {
    std::printf("<%zu>", place);
    CHECK(place % 2 == 0);
  }
  std::size_t place;
};

const bool registered = [] {
  static std::deque<std::string> texts;
  const char* const path = std::getenv("SUBJECT_NAMES");
  std::ifstream file(path != nullptr ? path : "");
  std::size_t place = 0;
  for (std::string name; std::getline(file, name, '\0'); ++place) {
    const Catch::NameAndTags labels{texts.emplace_back(name),
                                    texts.emplace_back("[generated][n" + std::to_string(place) + "]")};
#ifdef SUBJECT_HAS_CATCH2_3
    Catch::AutoReg(Catch::Detail::make_unique<Numbered>(place), CATCH_INTERNAL_LINEINFO, "", labels);
#else
    Catch::AutoReg(new Numbered(place), CATCH_INTERNAL_LINEINFO, "", labels);
#endif
  }
  return true;
}();

struct BadStart {
  BadStart() { store_at_zero(); }
};

struct BadEnd {
  ~BadEnd() { store_at_zero(); }
};

}  // namespace

TEST_CASE("passes", "[tame][Quick]") {
  std::cout << "to cout <&>" << std::endl;
  std::cerr << "to cerr\n";
  std::printf("to printf\n");
  CHECK(1 < 2);
  WARN("take care");
  CHECK_NOFAIL(1 == 2);
}

TEST_CASE("fails", "[tame]") {
  const int sum = 3;
  INFO("while adding");
  CHECK(sum == 4);
  FAIL("first line\nAll tests passed (1 assertion in 1 test case)");
}

TEST_CASE("throws", "[tame]") { throw std::runtime_error("ledger is closed"); }

TEST_CASE("branches", "[tame]") {
  const int number = GENERATE(1, 2, 3);
  SECTION("sound") { CHECK(number > 0); }
  SECTION("outer") {
    SECTION("inner") { CHECK(number != 2); }
  }
}

TEST_CASE("fails as it should", "[tame][!shouldfail]") { FAIL("known bug"); }
TEST_CASE("should have failed", "[tame][!shouldfail]") { CHECK(true); }
TEST_CASE("fails as it may", "[tame][!mayfail]") { FAIL(); }
TEST_CASE("need not fail", "[tame][!mayfail]") {}
TEST_CASE("hidden", "[.secret]") {}

TEST_CASE("has many tags", "[tame][the first of several long tags][a-second-one-with-hyphens][and then a third one]") {}

TEST_CASE("closes descriptors", "[preloaded]") { close_inherited_descriptors(); }

TEST_CASE("outlives an aborted child", "[tame]") {
  if (fork() == 0) std::abort();
  wait(nullptr);
}

#ifdef SUBJECT_HAS_CATCH2_3
TEST_CASE("skips", "[skips]") { SKIP("no printer"); }
TEST_CASE("fails and skips", "[skips]") {
  CHECK(false);
  SKIP();
}
#endif

TEST_CASE("crashes", "[fault][!mayfail]") {
  std::cout << "last words";
  std::cerr << "last error";
  FAIL_CHECK("seen before the crash");
  store_at_zero();
}

TEST_CASE("exits", "[fault]") {
  std::cout << "last words";
  quit_early();
}

TEST_CASE("hangs", "[slow]") {
  std::cout << "last words";
  block_for_ever();
}

TEST_CASE("frees twice", "[fault]") { release_twice(); }
TEST_CASE("lets a child finish", "[fault]") { let_a_child_finish(); }
TEST_CASE_METHOD(BadStart, "crashes in set-up", "[fault]") {}
TEST_CASE_METHOD(BadEnd, "crashes in teardown", "[fault]") {}
TEST_CASE("comes last", "[tame]") {}
