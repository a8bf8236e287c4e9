// Which of a module's cases run, and how to select some of them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "frameworks/boost_test/tree.hpp"
#include "protocol/messages.hpp"

namespace cordon::boost_test {

// Boost's listing ignores --run_test, so `filters` are applied here, by Boost's rules.
// With `main_adds_filters`, a case is selected by excluding the others, because Boost adds up the inclusions.
std::vector<ListedCase> list_cases(const Tree& tree, std::span<const std::string> filters, bool main_adds_filters);

// How many of a listed case's assertions may fail.
std::uint32_t expected_failures(const CaseId& id);

// Values for --run_test that select the run's cases.
std::vector<std::string> filters_for(const Run& run, std::span<const std::string> users_filters);

}  // namespace cordon::boost_test
