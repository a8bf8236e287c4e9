// How an executor makes a framework fork at the case. It names landmarks in the framework's code and data. Once the
// server has reached its fork point, the executor reads its memory, and tells each child which bytes to change so that
// the framework runs that child's case.
#pragma once

#include <array>
#include <cstdint>

namespace cordon::journal {

struct Landmark {
  enum class Role : std::uint8_t {
    none,
    // `value` is set at the fork point,
    variable,  // to its address
    getter,    // to the result of a call without arguments
    // Each of these matters when it is entered.
    fork_point,      // `value` is the address of the registers that hold its arguments, which an edit may change
    run_begins,      // before the fork point; a child that gets there again is stopped
    case_begins,     // before any of the case's own code
    case_ends,       // after its body
    cleanup_begins,  // the framework is about to free its cases
    // These are called less often than without a fork.
    draws_seed,        // it returns `value` instead
    constant,          // it takes no argument, and its first result is used again
    empty_destructor,  // it is not registered for the exit
  };

  Role role;
  bool was_entered;
  std::uint64_t value;
  std::array<char, 128> symbol;
};

// Without one of these, no child is forked.
inline bool is_needed(Landmark::Role role) {
  return role >= Landmark::Role::fork_point && role <= Landmark::Role::case_begins;
}

struct Edit {
  enum class Span : std::uint8_t {
    for_good,
    outside_case,  // the case itself finds the memory as it was
    at_cleanup,
    at_exit,
  };

  std::uint64_t address;
  std::array<char, 8> bytes;
  std::uint8_t size;
  Span span;
};

struct CaseFork {
  std::uint32_t edit_count;
  bool frees_all_cases;  // the exit undoes the edits outside the case
  std::array<Edit, 192> edits;
  std::array<Landmark, 8> landmarks;
};

}  // namespace cordon::journal
