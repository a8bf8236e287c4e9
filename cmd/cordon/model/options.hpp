// What holds for a whole run.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/entry.hpp"
#include "model/filter.hpp"
#include "model/node.hpp"
#include "model/past.hpp"
#include "model/result.hpp"
#include "protocol/messages.hpp"

namespace cordon {

class Changes;
struct ResumeState;
class Shard;

// Which of the cases' output something will read, and when. The rest is dropped.
enum class OutputUse : std::uint8_t { of_failures, all_in_events, all_at_end };

struct RunOptions {
  std::filesystem::path executor;
  std::vector<std::string> executor_arguments;  // for those on this machine
  std::size_t slots = 1;
  std::vector<Node> nodes;  // other machines, which share the slots; if empty, this machine has them all
  Duration node_timeout = usual_node_timeout;
  std::shared_ptr<Shard> shard;               // may be null
  std::shared_ptr<ResumeState> resume_state;  // for a run that is resumed, or null
  std::shared_ptr<Changes> changes;           // for a run that records its cases' inputs, or null
  Filter filter;
  std::shared_ptr<Past> past;  // for the order of the run; may be null
  Launch fastest{Route::fork_at_case};
  Aids withheld;                     // from every program
  std::vector<StepDown> step_downs;  // from earlier runs
  std::uint64_t output_limit = std::uint64_t{256} << 10;
  std::uint32_t shuffle_seed = 0;  // zero: no shuffle
  Duration run_timeout{};          // zero: none
  double timeout_scale = 1;
  std::filesystem::path artifacts;
  std::filesystem::path cores;
  std::filesystem::path resource_spec;
  std::string variant;
  // What the machine gives to the cases that ask for a sandbox or for limits.
  Sandbox::Kind sandbox = Sandbox::Kind::namespaces;
  std::string cgroup;
  std::optional<std::uint64_t> total_memory;  // limits the sum of the running cases' recorded peaks; zero: no limit
  std::vector<std::string> notices;           // from preparing the run
  std::string earlier_failures;               // a notice for the run's end, which makes it fail
  // What follows a case's name in a `cordon bisect` command. If unset, no failure is checked for pollution.
  std::optional<std::vector<std::string>> bisect_arguments;
  bool live = false;
  bool fail_fast = false;
  bool gets_second_opinions = true;
  bool ignores_second_sigterm = false;  // another runner may send one to cordon, and one to its process group
  bool may_be_empty = false;
  bool list_only = false;  // nothing runs, and each selected case gets the status `not-run`
  OutputUse output_use = OutputUse::of_failures;

  [[nodiscard]] bool is_remote() const { return !nodes.empty(); }
};

Sandbox sandbox_of(const Policy& policy, const RunOptions& options);
// How long an entry's program may take to list its cases. Zero: no limit.
Duration listing_timeout(const Entry& entry, const RunOptions& options);

}  // namespace cordon
