// Staged tests: cases with a setup, a test and a teardown. docs/staged-tests.md has the rules.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "cordon/check.hpp"
#include "cordon/client.hpp"

// CORDON_TEST(name, "tag"...) { body }
#define CORDON_TEST(...) CORDON_DETAIL_TEST(__VA_ARGS__, )
// CORDON_FIXTURE_TEST(Fixture, name, "tag"...) { body }, which is a member of a class derived from the fixture.
#define CORDON_FIXTURE_TEST(...) CORDON_DETAIL_FIXTURE_TEST(__VA_ARGS__, )

#define CORDON_DETAIL_TEST(name, ...)                                                         \
  static void name##_test();                                                                  \
  [[maybe_unused]] static const bool name##_is_added =                                        \
      ::cordon::client::detail::add({#name, __FILE__, __LINE__, {__VA_ARGS__}}, name##_test); \
  static void name##_test()

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CORDON_DETAIL_FIXTURE_TEST(fixture, name, ...)                                                           \
  namespace {                                                                                                    \
  struct fixture##_##name final : fixture {                                                                      \
    void test();                                                                                                 \
  };                                                                                                             \
  [[maybe_unused]] const bool fixture##_##name##_is_added = ::cordon::client::detail::add(                       \
      {#fixture "." #name, __FILE__, __LINE__, {__VA_ARGS__}}, ::cordon::client::detail::make<fixture##_##name>, \
      ::cordon::client::detail::run_test<fixture##_##name>);                                                     \
  }                                                                                                              \
  void fixture##_##name::test()
// NOLINTEND(bugprone-macro-parentheses)

#pragma GCC visibility push(default)
namespace cordon::client {

// Its constructor and `setup` are the setup stage. Its `teardown` and destructor are the teardown stage.
class Fixture {
 public:
  virtual ~Fixture() = default;
  virtual void setup() {}
  virtual void teardown() {}
};

// For cases that are made at run time. Call it before `run_cases`.
void add_case(std::string name, std::function<void()> test, std::vector<std::string> tags = {});

// All of the supplied `main`. A `main` of your own passes its arguments on, and returns the result.
int run_cases(int count, char** arguments);

namespace detail {

struct Declaration {
  const char* name;
  const char* file;
  int line;
  std::initializer_list<const char*> tags;
};

bool add(const Declaration& declared, void (*test)());
bool add(const Declaration& declared, Fixture* (*make_fixture)(), void (*test)(Fixture&));

template <typename Test>
Fixture* make() {
  return new Test();
}

template <typename Test>
void run_test(Fixture& fixture) {
  static_cast<Test&>(fixture).test();
}

}  // namespace detail
}  // namespace cordon::client
#pragma GCC visibility pop
