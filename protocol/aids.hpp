// The aids: what cordon adds to a test's process, for speed and for stacks. A process without any is bare.
#pragma once

#include <array>
#include <cstdint>

namespace cordon {

enum class Aid : std::uint8_t {
  fork_at_case,
  fork,          // before `main` or at the case
  child_tracer,  // ptrace on the processes that the test starts
  tracer,
  preload,
  recording,  // of its inputs, for --changed
};
inline constexpr std::array all_aids{Aid::fork_at_case, Aid::fork,    Aid::child_tracer,
                                     Aid::tracer,       Aid::preload, Aid::recording};

// A set of aids.
struct Aids {
  std::uint8_t bits = 0;

  template <typename... Members>
  static constexpr Aids of(Members... aids) {
    return {static_cast<std::uint8_t>((0U | ... | (1U << static_cast<unsigned>(aids))))};
  }
  static constexpr Aids all() { return {(1U << all_aids.size()) - 1}; }

  [[nodiscard]] constexpr bool empty() const { return bits == 0; }
  [[nodiscard]] constexpr bool has(Aid aid) const { return !(*this & of(aid)).empty(); }
  constexpr void add(Aid aid) { *this = *this | of(aid); }

  constexpr Aids operator|(Aids other) const { return {static_cast<std::uint8_t>(bits | other.bits)}; }
  constexpr Aids operator&(Aids other) const { return {static_cast<std::uint8_t>(bits & other.bits)}; }
  bool operator==(const Aids&) const = default;
};

}  // namespace cordon
