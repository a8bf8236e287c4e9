// The rules for running and judging a case. sources/case_options.cpp lists those that users can set.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/append.hpp"
#include "protocol/messages.hpp"

namespace cordon {

// `by_framework` is per_case, unless the listing shows a framework that expects one process.
enum class Isolation : std::uint8_t { by_framework, per_case, batch, program };

inline constexpr std::uint32_t most_jobs = 4096;

// From the laxest to the strictest.
enum class SandboxMode : std::uint8_t { off, best_effort, on };

struct OutputPattern {
  enum class Kind : std::uint8_t { pass, fail, skip };
  Kind kind = Kind::pass;
  std::string written;  // as the user wrote it
  std::string re2;      // for Latin-1 text

  bool operator==(const OutputPattern&) const = default;
};

// Another runner's name, and the names of its settings, for messages.
struct RunnerTerms {
  std::string_view name;
  std::string_view will_fail;
  std::string_view skip_status = "status";

  bool operator==(const RunnerTerms&) const = default;
};

// How a whole process's exit status and output are judged.
struct Expectation {
  // For a program without a report of its own.
  std::optional<int> skip_status = 77;
  std::optional<int> unresolved_status = 99;
  // The runner whose verdicts are followed. The fields below then apply, and a verdict that differs says so.
  std::optional<RunnerTerms> runner;
  bool will_fail = false;
  bool heeds_reported_skips = false;  // the framework's report replaces a skip pattern
  std::vector<OutputPattern> patterns;
  int success_status = 0;
  bool ignores_exit_status = false;  // of a program whose report is complete
  bool may_fail_by_abort = false;    // with `will_fail`, since that is how assert() fails
  bool reads_report = false;         // the runner does: any failed case meets `will_fail`, and an exit status does not
  bool is_read_as_tap = false;       // by its usual runner, even if cordon follows its framework instead

  bool operator==(const Expectation&) const = default;
};

struct ResourceNeed {
  std::string type;
  std::uint32_t slots = 1;

  bool operator==(const ResourceNeed&) const = default;
};

// What a process reserves while it runs.
struct Claims {
  std::vector<std::string> locks;
  std::uint32_t slots = 1;
  bool serial = false;  // nothing else runs beside it
  bool binds_processors = false;
  std::vector<std::vector<ResourceNeed>> resource_groups;

  bool operator==(const Claims&) const = default;
};

// How a case's process runs. Two cases can share a process only if they are equal in all of this.
struct ProcessPolicy {
  Duration timeout = std::chrono::minutes(5);  // zero: none
  bool timeout_per_case = true;                // else for the whole process
  Duration grace = std::chrono::seconds(2);
  int timeout_signal = 0;  // for the test's process alone; zero: SIGTERM for its tree
  TimeoutAfterMatch after_match;
  Isolation isolation = Isolation::by_framework;
  bool restarts_after_crash = false;  // to run the cases that a whole program did not reach
  bool shares_setup = false;          // a suite's set-up runs once for its cases on one slot
  Tracing tracing = Tracing::from_start;
  bool shows_values = true;  // in its stacks
  std::uint32_t retries = 0;
  bool retries_only_timeouts = false;
  std::uint32_t repeat = 1;
  bool repeats_until_failure = false;
  Expectation expectation;
  Claims claims;
  Limits limits;
  SandboxMode sandbox = SandboxMode::off;
  bool sandbox_network = false;
  std::vector<std::string> sandbox_writable;  // canonical paths

  bool operator==(const ProcessPolicy&) const = default;
  void scale_timeouts(double factor);
  [[nodiscard]] bool judges_whole_process() const { return expectation.will_fail || !expectation.patterns.empty(); }
  [[nodiscard]] bool keeps_cases_together() const { return isolation == Isolation::program || judges_whole_process(); }
};

// Adds the settings that only judge a case, and so may differ within one process.
struct Policy : ProcessPolicy {
  bool expects_failure = false;           // of the case: failing passes, and passing fails
  std::optional<std::string> quarantine;  // the reason
  std::string framework;                  // from an override; it counts only if that selects the entry as a whole
  bool always_runs = false;               // --changed never leaves it out
  bool fails_on_flaky = false;            // a pass on a retry fails the run

  bool operator==(const Policy&) const = default;
  [[nodiscard]] bool can_share_process_with(const ProcessPolicy& other) const {
    return ProcessPolicy::operator==(other);
  }
};

// The fields of a Policy that the user has set. They replace those of another Policy, except that lists add to them.
// A field is named by its path: <&Policy::timeout>, or <&Policy::limits, &Limits::memory>.
class PolicyChange {
 public:
  // Marks the field as set, and returns it.
  template <auto... path>
  auto& edit() {
    if (!sets<path...>()) setters_.push_back(&apply_field<path...>);
    return (values_.*....*path);
  }
  template <auto... path>
  void unset() {
    std::erase(setters_, &apply_field<path...>);
  }
  template <auto... path>
  [[nodiscard]] bool sets() const {
    return std::count(setters_.begin(), setters_.end(), &apply_field<path...>) > 0;
  }
  // A field that was never set has its default value.
  [[nodiscard]] const Policy& values() const { return values_; }
  [[nodiscard]] std::optional<Duration> timeout() const {
    return sets<&Policy::timeout>() ? std::optional(values_.timeout) : std::nullopt;
  }

  void apply_to(Policy& policy) const;

 private:
  template <auto... path>
  static void apply_field(const Policy& from, Policy& to) {
    const auto& value = (from.*....*path);
    auto& target = (to.*....*path);
    if constexpr (std::is_same_v<decltype(target), std::vector<std::string>&>) {
      append(target, value);
    } else {
      target = value;
    }
  }

  Policy values_;
  std::vector<void (*)(const Policy&, Policy&)> setters_;
};

}  // namespace cordon
