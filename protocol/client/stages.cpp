#include "stages.hpp"

#include <cxxabi.h>
#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>

#include "cordon/test.hpp"
#include "protocol/calling.hpp"

namespace cordon::staged {
namespace {

using Response = StageResult::Response;

constexpr std::size_t longest_text = std::size_t{64} << 10;

class RequirementFailed : public std::runtime_error {
 public:
  RequirementFailed() : std::runtime_error("a CORDON_REQUIRE failed") {}
};

// Never destroyed: each fork would then copy every page of it while exiting.
std::deque<Case>& cases() {
  static auto* const all = new std::deque<Case>;
  return *all;
}

struct Running {
  StepSink& sink;
  Stage stage = Stage::unknown;
  Response response = Response::passed;
  step::EndCase end{Outcome::passed};
};

// A forked child sees that the case is not its own before it takes the lock.
std::atomic<pid_t> running_process = 0;
std::mutex running_mutex;
Running* running = nullptr;

template <typename Change>
bool change_running_case(Change change) {
  if (!is_running_case()) return false;
  const std::lock_guard guard(running_mutex);
  if (running != nullptr) change(*running);
  return running != nullptr;
}

std::string clipped(std::string text) {
  return text.size() > longest_text ? text.substr(0, longest_text) + "..." : std::move(text);
}

bool add_to_running_case(Failure::Kind kind, const std::string& text) {
  return change_running_case([&](Running& now) {
    now.response = kind == Failure::Kind::exception ? Response::exception : Response::failed;
    now.end = {Outcome::failed};
    now.sink.add(Failure{kind, now.stage, text});
    now.sink.flush();
  });
}

void report(Failure::Kind kind, const std::string& text) {
  if (!add_to_running_case(kind, text)) place_call(call::FailCheck{{kind, Stage::unknown, text}});
}

std::string describe_current_exception() {
  const std::type_info* const type = abi::__cxa_current_exception_type();
  if (type == nullptr) return "an exception from another language";
  const std::unique_ptr<char, void (*)(void*)> readable(abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr),
                                                        std::free);
  const std::string name = readable ? readable.get() : type->name();
  try {
    throw;
  } catch (const std::exception& error) {
    return fmt::format("{}: {}", name, error.what());
  } catch (const std::string& text) {
    return "std::string: " + text;
  } catch (const char* const text) {  // NOLINT(misc-throw-by-value-catch-by-reference)
    return fmt::format("{}: {}", name, text != nullptr ? text : "nullptr");
  } catch (...) {
    return "an exception of type " + name;
  }
}

Duration monotonic_now() { return std::chrono::steady_clock::now().time_since_epoch(); }

// Returns whether it ran to its end.
template <typename Work>
bool attempt(Work work) {
  bool ended = false;
  try {
    work();
    ended = true;
  } catch (const RequirementFailed&) {
    // It has been reported.
  } catch (const abi::__forced_unwind&) {
    throw;
  } catch (...) {
    report(Failure::Kind::exception, clipped(describe_current_exception()));
  }
  if (is_running_case()) return ended;
  // A forked child has returned from the user's code. Only its parent may run the rest of the program.
  std::fflush(nullptr);
  _exit(ended ? EXIT_SUCCESS : EXIT_FAILURE);
}

template <typename Work>
Response run_stage(Stage stage, Work work) {
  const Duration started = monotonic_now();
  change_running_case([&](Running& now) {
    now.stage = stage;
    now.response = Response::passed;
    now.sink.add(step::EnterStage{stage, started});
    now.sink.flush();
  });
  attempt(work);
  Response response = Response::passed;
  change_running_case([&](Running& now) {
    response = now.response;
    now.sink.add(StageResult{stage, response, monotonic_now() - started});
  });
  return response;
}

void set_running(Running* now) {
  const std::lock_guard guard(running_mutex);
  running = now;
  running_process = now != nullptr ? getpid() : 0;
}

ListedCase listed_from(const client::detail::Declaration& declared) {
  return {{declared.name},
          Availability::runnable,
          declared.file,
          static_cast<std::uint32_t>(declared.line),
          {declared.tags.begin(), declared.tags.end()}};
}

}  // namespace

const std::deque<Case>& all_cases() { return cases(); }

bool is_running_case() { return running_process == getpid(); }

bool fail_running_case(std::string text) {
  return add_to_running_case(Failure::Kind::assertion, clipped(std::move(text)));
}

step::EndCase run_stages(const Case& one, StepSink& sink) {
  Running now{sink};
  set_running(&now);
  std::unique_ptr<client::Fixture> fixture;
  const auto set_up = [&] {
    fixture.reset(one.make_fixture());
    if (now.response == Response::passed) fixture->setup();
  };
  if (one.make_fixture == nullptr || run_stage(Stage::setup, set_up) == Response::passed) {
    run_stage(Stage::test, [&] { one.test(fixture.get()); });
  }
  if (fixture) {
    run_stage(Stage::teardown, [&] {
      attempt([&] { fixture->teardown(); });
      fixture.reset();
    });
  }
  set_running(nullptr);
  return std::move(now.end);
}

}  // namespace cordon::staged

namespace cordon::client {

void add_case(std::string name, std::function<void()> test, std::vector<std::string> tags) {
  staged::cases().push_back(
      {{.id = {std::move(name)}, .tags = std::move(tags)}, nullptr, [test = std::move(test)](Fixture*) { test(); }});
}

bool detail::add(const Declaration& declared, void (*test)()) {
  staged::cases().push_back({staged::listed_from(declared), nullptr, [test](Fixture*) { test(); }});
  return true;
}

bool detail::add(const Declaration& declared, Fixture* (*make_fixture)(), void (*test)(Fixture&)) {
  staged::cases().push_back(
      {staged::listed_from(declared), make_fixture, [test](Fixture* fixture) { test(*fixture); }});
  return true;
}

void detail::fail_check(const Check& check, std::string_view values) {
  staged::report(Failure::Kind::assertion,
                 staged::clipped(fmt::format("{}:{}: expected {}{}", check.file, check.line, check.text, values)));
  if (check.required) throw staged::RequirementFailed();
}

void detail::skip(std::string_view reason) {
  const std::string text = staged::clipped(std::string(reason));
  const bool is_taken = staged::change_running_case([&](staged::Running& now) {
    if (now.response == StageResult::Response::passed) now.response = StageResult::Response::skipped;
    if (now.end.outcome == Outcome::passed) now.end = {Outcome::skipped, text};
  });
  if (!is_taken) place_call(call::Skip{text});
}

}  // namespace cordon::client
