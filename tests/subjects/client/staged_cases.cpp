// Staged cases that go wrong in each stage.
#include <cordon/test.hpp>
#include <cstdio>
#include <future>
#include <vector>

#include "faults.hpp"

namespace client = cordon::client;

[[gnu::noinline]] void jam_printer() { throw std::range_error("out of paper"); }

struct Loud : client::Fixture {
  void setup() override { std::puts("up"); }
  void teardown() override { std::puts("down"); }
};

#define FAULTY(fixture, member) \
  struct fixture : Loud {       \
    member                      \
  };                            \
  CORDON_FIXTURE_TEST(fixture, runs) { std::puts("test"); }

FAULTY(
    SetupFails, void setup() override { CORDON_CHECK(false); })
FAULTY(
    SetupThrows, void setup() override { jam_printer(); })
FAULTY(
    SetupCalls, void setup() override { client::fail("no database"); })
FAULTY(
    SetupSkips, void setup() override { CORDON_SKIP("no printer"); })
FAULTY(
    ConstructorThrows, ConstructorThrows() { jam_printer(); })
FAULTY(
    TeardownFails, void teardown() override { CORDON_REQUIRE(false); })
FAULTY(
    TeardownThrows, void teardown() override { jam_printer(); })
FAULTY(
    SetupCrashes, void setup() override { store_at_zero(); })
FAULTY(
    DestructorCrashes, ~DestructorCrashes() override { store_at_zero(); })

CORDON_FIXTURE_TEST(Loud, passes, "good", "loud") { std::puts("test"); }

CORDON_FIXTURE_TEST(Loud, fails) {
  CORDON_REQUIRE_EQ(1 + 1, 3);
  std::puts("test");
}

CORDON_FIXTURE_TEST(TeardownFails, fails_too) { CORDON_CHECK(false); }

CORDON_TEST(compares, "good") {
  const std::string text = "same";
  CORDON_CHECK_EQ(text.c_str(), "same");
  CORDON_CHECK_EQ(text.size(), 4);
  CORDON_CHECK_LT(-1, text.size());
  CORDON_CHECK_NE(text.data(), nullptr);
  CORDON_CHECK_LE(0.5, 1);
}

CORDON_TEST(prints_values) {
  CORDON_CHECK_EQ(std::string("a\"b"), "c");
  CORDON_CHECK_EQ(0.1 + 0.2, 0.3);
  CORDON_CHECK_EQ((std::vector{1, 2}), std::vector<int>());
  CORDON_CHECK_EQ(std::optional(7), std::optional<int>());
}

CORDON_TEST(skips) { CORDON_SKIP("not today"); }

CORDON_TEST(fails_then_skips) {
  CORDON_CHECK(false);
  CORDON_SKIP("too late");
}

struct ThrowsOnItsWayOut {
  ~ThrowsOnItsWayOut() {
    try {
      throw std::range_error("caught at once");
    } catch (const std::exception&) {
    }
  }
};

CORDON_TEST(throws) {
  const ThrowsOnItsWayOut decoy;
  jam_printer();
}

CORDON_TEST(throws_in_future) { std::async(std::launch::async, jam_printer).get(); }

CORDON_TEST(throws_number) { throw 5; }

CORDON_TEST(crashes) { store_at_zero(); }

CORDON_TEST(exits) { quit_early(); }

CORDON_TEST(lets_a_child_finish) { let_a_child_finish(); }

CORDON_TEST(closes_descriptors) {
  close_inherited_descriptors();
  CORDON_CHECK(false);
}

CORDON_TEST(fails_in_child) {
  const pid_t child = fork();
  if (child == 0) CORDON_REQUIRE_EQ(2, 3);
  waitpid(child, nullptr, 0);
}

CORDON_TEST(talks_to_child, "good") {
  client::set_test_point_count(1);
  if (fork() == 0) {
    client::put("answer", client::get("question") + "!");
    return client::done();
  }
  client::put("question", "why");
  CORDON_CHECK_EQ(client::get("answer"), "why!");
  client::put("question", "left over");
  client::pass_test_point();
  wait(nullptr);
}

CORDON_TEST(promises) {
  client::will_terminate(60);
  std::abort();
}

const bool are_added = [] {
  for (const char* const name : {"twin", "twin", "odd \"name\"; ${x} [\\"}) {
    static int count = 0;
    client::add_case(name, [number = ++count] { std::printf("number %d\n", number); }, {"good"});
  }
  return true;
}();
