// What users declare about a result: another runner's settings, and expected failures. Part of the judge; no I/O.
#pragma once

#include <optional>
#include <span>

#include "model/policy.hpp"
#include "model/process_facts.hpp"
#include "model/result.hpp"

namespace cordon {

// Fails whatever Expectation::runner fails. Passes what it passes, unless there is evidence that it ignores; the
// message says so.
void apply_runner_rules(const ProcessFacts& facts, const Expectation& expectation, std::size_t blamed_case,
                        std::span<std::optional<Verdict>> verdicts);

// For Expectation::is_read_as_tap. A line of TAP that reports a failure counts, even if no case has failed: it may come
// from a child of the test, or from its `main`.
void heed_printed_tap(const ProcessFacts& facts, std::span<std::optional<Verdict>> verdicts);

// A crash, a hang or a sanitizer's report is never the failure that was expected.
void apply_expected_failure(Verdict& verdict);

}  // namespace cordon
