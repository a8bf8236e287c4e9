// The rules for running and judging a case.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/messages.hpp"

namespace cordon {

enum class Isolation : std::uint8_t { per_case, batch, program };

inline constexpr std::uint32_t most_processes = 1'000'000;

// From the laxest to the strictest.
enum class SandboxMode : std::uint8_t { off, best_effort, on };

struct OutputPattern {
  enum class Kind : std::uint8_t { pass, fail, skip };
  Kind kind = Kind::pass;
  std::string written;  // as the user wrote it
  std::string re2;      // for Latin-1 text

  bool operator==(const OutputPattern&) const = default;
};

// What a whole process is held to.
struct Expectation {
  // For a program without a report of its own.
  std::optional<int> skip_status = 77;
  std::optional<int> unresolved_status = 99;
  // The rest is CTest's.
  bool uses_ctest_verdicts = false;  // the fields below apply, and a verdict that differs from ctest's says so
  bool will_fail = false;
  bool heeds_reported_skips = false;  // in place of a pattern that would have found them
  std::vector<OutputPattern> patterns;

  bool operator==(const Expectation&) const = default;
};

struct ResourceNeed {
  std::string type;
  std::uint32_t slots = 1;

  bool operator==(const ResourceNeed&) const = default;
};

// What a process holds while it runs.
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
  Isolation isolation = Isolation::per_case;
  bool restarts_after_crash = false;  // with the cases that a whole program did not reach
  bool shares_setup = false;          // a suite's, among its cases on one slot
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

  bool operator==(const Policy&) const = default;
  [[nodiscard]] bool can_share_process_with(const ProcessPolicy& other) const {
    return ProcessPolicy::operator==(other);
  }
};

// Settings that replace those of a Policy; locks and paths add to them.
struct PolicyChange {
  std::optional<Duration> timeout;
  std::optional<Duration> grace;
  std::optional<Isolation> isolation;
  std::optional<bool> shares_setup;
  std::optional<std::uint32_t> retries;
  std::optional<std::uint32_t> repeat;
  std::optional<bool> retries_only_timeouts;
  std::optional<bool> repeats_until_failure;
  std::optional<std::uint32_t> slots;
  std::optional<bool> expects_failure;
  std::optional<std::string> quarantine;
  std::vector<std::string> locks;
  std::optional<std::uint64_t> memory;
  std::optional<Duration> cpu_time;
  std::optional<std::uint32_t> processes;
  std::optional<std::uint64_t> file_size;
  std::optional<SandboxMode> sandbox;
  std::optional<bool> sandbox_network;
  std::vector<std::string> sandbox_writable;

  void apply_to(Policy& policy) const;
};

}  // namespace cordon
