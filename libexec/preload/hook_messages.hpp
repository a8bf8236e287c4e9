// What an adapter and its hooks say to each other. Hooks are the part of the preload that stands at a framework's run
// function, where the framework has no flags to list and select its cases.
#pragma once

#include <cstdint>
#include <string_view>

#include "protocol/facts.hpp"

namespace cordon::hooks {

// Selects one case without an executor, as FRAMEWORK:MATCH:NAME.
inline constexpr const char* case_variable = "CORDON_CASE";

enum class Mode : std::uint64_t {
  list,
  run_selected,
  run_all,  // each case that is not selected is listed, and takes the next free index
};

// The input file holds a Mode, then these, ordered by `name_digest` and `match`.
struct Selected {
  std::uint64_t name_digest;
  std::uint32_t match;       // among the cases of this name, from 0
  std::uint32_t index;       // in Run::cases
  std::uint64_t offers = 0;  // of this name so far; the preload counts them in the first entry that has it
};

// FNV-1a.
constexpr std::uint64_t digest_of(std::string_view name) {
  std::uint64_t digest = 0xcbf29ce484222325;
  for (const char byte : name) digest = (digest ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return digest;
}

// The index of a case that must not run. In a failure: the case that is nearest in time.
inline constexpr std::uint32_t no_case = ~std::uint32_t{0};

enum class Listed : std::uint8_t { runnable, disabled, filtered };

// The last three take the fault and the stacks that the executor saw during the case.
enum class Cause : std::uint8_t { assertion, exception, protocol, crash, timeout, early_exit };

// A report in the journal. The file's name and the text follow it.
struct Event {
  enum class Kind : std::uint8_t {
    listed,
    run_began,
    run_ended,
    started,
    entered_stage,
    failed,
    skipped,
    ended,
    awaits_setup
  };
  Kind kind;
  Listed listed;
  Cause cause;
  Stage stage;
  std::uint32_t index;
  std::uint32_t line;
  std::uint32_t file_size;
  std::uint32_t text_size;
};

}  // namespace cordon::hooks
