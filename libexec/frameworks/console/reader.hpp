// Follows a program's cases by the lines that it prints.
#pragma once

#include "frameworks/framework.hpp"

namespace cordon::console {

struct Rule {
  enum class Meaning : std::uint8_t {
    nothing,
    begin,  // of the program, or of one of its groups
    done,
    done_with_failures,
    start,  // the only one that lets later rules see the same line
    pass,
    fail,
    skip,
    // These add details to the running case.
    fail_running,
    detail,
    caught_fault,
    in_setup,
    in_teardown,
    // These concern the program as a whole.
    shared_setup_failed,
    shared_teardown_failed,
  };

  Meaning meaning;
  std::string pattern;  // RE2; the first group that captures anything is the case's name, or the detail
};

struct Grammar {
  std::vector<Rule> rules;         // the first that matches a line counts
  bool may_be_silent = false;      // a program that prints no such line is a plain one
  bool done_counts_cases = false;  // in its group; passing cases may then go unnamed
};

std::unique_ptr<ReportReader> read_lines(const Grammar& grammar, const Run& run, CaseLog& log);

}  // namespace cordon::console
