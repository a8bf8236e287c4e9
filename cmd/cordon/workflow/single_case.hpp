// Finds one case and makes it ready to run again, with the arguments, environment and folder that it runs with.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "history/lookup.hpp"
#include "results/result_store.hpp"
#include "workflow/arguments.hpp"

namespace cordon {

// As the user names it.
struct CaseChoice {
  std::string text;  // a case, part of its name, or a bucket
  std::string suite;
  StoreChoice store;
  // With paths, the history is not asked.
  std::vector<std::string> paths;
  std::vector<std::string> program_arguments;
};

// Parses the words that follow `cordon run`. The caller supplies it, since this layer cannot see the options.
using RunParser = Arguments (*)(const std::vector<std::string>&);

struct FoundCase {
  CaseKey key;
  std::filesystem::path folder;    // where `cordon run` was started
  std::vector<std::string> words;  // the words after `cordon run`
  std::uint32_t shuffle_seed = 0;
  // What the history holds of it.
  std::optional<CaseResult> result;
  std::vector<Bucket> buckets;
  std::vector<std::string> predecessors;  // in its process

  RunParser parse = nullptr;  // for `words`

  // The attempt that went wrong, even if a retry passed. May be null.
  [[nodiscard]] const Attempt* fault() const;
};

// Throws UsageError.
FoundCase find_case(const CaseChoice& choice, RunParser parse);

// A case whose program has just been listed.
struct ReadyCase {
  const Arguments& arguments;
  const Entry& entry;
  const EntryResults& results;  // with all the program's cases
  std::uint32_t index;          // of this one; of the file's own, if the program names its cases only as it runs
  Run request;                  // for it alone
  const std::filesystem::path& executor;
};

enum class WithFixtures : std::uint8_t { no, yes };

// Calls `visit` in the case's turn, in FoundCase::folder, between the set-up and the clean-up of its fixtures.
// Runs no other case, and stores nothing. Throws UsageError when the case cannot be reached, and Interrupted.
void visit_case(const FoundCase& found, WithFixtures fixtures, const std::function<void(const ReadyCase&)>& visit);

// From an executor: the words that run just this case without cordon. Its folder, wrapper, and setup and teardown
// commands are in `request.program`.
CommandLine command_line_of(const ReadyCase& ready, Describe::Purpose purpose = Describe::Purpose::run);

}  // namespace cordon
