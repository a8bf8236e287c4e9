// Checks that work which is cut off at any step can be resumed. docs/conformance.md has the rules.
#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <string>
#include <vector>

namespace cordon::client {

class RecoveryFactory {
 public:
  virtual ~RecoveryFactory() = default;
  // Starts afresh, with the same work each time. Returns how many steps that has.
  virtual std::size_t seed() = 0;
  // Begins the work, and stops as a dead process would after that many steps. All-or-nothing work may complete.
  virtual void interrupt_after(std::size_t steps) = 0;
  // Does whatever is left; after `seed` alone, all of it.
  virtual void resume() = 0;
  // The result of the work so far, without anything that varies between runs, such as times.
  virtual std::string state() = 0;
};

struct CheckResult {
  std::string name;
  std::string failure;  // empty when it passed
};

// `check` returns its failure. An exception also counts as a failure.
inline CheckResult run_check(const std::string& name, const std::function<std::string()>& check) {
  try {
    return {name, check()};
  } catch (const std::exception& error) {
    return {name, std::string("an error: ") + error.what()};
  } catch (...) {
    return {name, "an error that is no std::exception"};
  }
}

// Empty when they are equal.
inline std::string difference(const std::string& what, const std::string& expected, const std::string& found) {
  return expected == found ? "" : what + "\nexpected:\n" + expected + "\nfound:\n" + found;
}

namespace detail {

inline std::string compare_seeds(RecoveryFactory& factory) {
  const auto go_through = [&] {
    std::string states = std::to_string(factory.seed()) + " steps, from\n";
    states += factory.state();
    factory.resume();
    return states + "\nto\n" + factory.state();
  };
  const std::string first = go_through();
  return difference("the second seed differs from the first", first, go_through());
}

inline std::string compare_resumptions(RecoveryFactory& factory) {
  const std::size_t steps = factory.seed();
  const std::string seeded = factory.state();
  factory.resume();
  const std::string whole = factory.state();
  if (whole == seeded) return "the work leaves the state as it was, so nothing would show a loss";
  for (std::size_t done = 0; done <= steps; ++done) {
    const std::string moment = "after " + std::to_string(done) + " of " + std::to_string(steps) + " steps";
    const CheckResult trial = run_check({}, [&] {
      factory.seed();
      factory.interrupt_after(done);
      factory.resume();
      return difference("it resumed to another state", whole, factory.state());
    });
    if (!trial.failure.empty()) return "interrupted " + moment + ", " + trial.failure;
  }
  factory.resume();
  return difference("resuming finished work changed it", whole, factory.state());
}

}  // namespace detail

// Every check runs, even if another one fails.
inline std::vector<CheckResult> check_recovery(RecoveryFactory& factory) {
  return {run_check("seeds-are-equal", [&] { return detail::compare_seeds(factory); }),
          run_check("interrupted-work-resumes", [&] { return detail::compare_resumptions(factory); })};
}

}  // namespace cordon::client
