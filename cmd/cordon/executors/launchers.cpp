#include "executors/launchers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/quantities.hpp"
#include "base/shell.hpp"
#include "base/usage_error.hpp"
#include "model/policy.hpp"
#include "sources/programs.hpp"

namespace cordon {
namespace {

// The colons of an IPv6 address, and the one before a URL's port, belong to the host.
std::vector<Node> ssh_nodes(const std::string& text, const std::string& executor) {
  const bool is_url = text.starts_with("ssh://");
  const std::string_view after_address = std::string_view(text).substr(text.rfind(']') + 1);
  const bool has_slots = std::ranges::count(after_address, ':') == (!is_url ? 1 : after_address == text ? 3 : 2);
  std::string host = text.substr(0, has_slots ? text.rfind(':') : text.size());
  if (host.empty() || host.starts_with('-')) throw UsageError(fmt::format("'{}' names no host", text));
  const std::size_t slots = has_slots ? number_in(text.substr(host.size() + 1), 1, most_jobs) : 0;
  if (!is_url) std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
  return {{host, {"ssh", "-T", "-o", "BatchMode=yes", host, "exec " + shell_word(executor)}, slots}};
}

// Outside an allocation each executor is a job. Inside, it is a step, and the steps go round the allocation's nodes.
std::vector<Node> slurm_nodes(const std::string& text, const std::string& executor) {
  const std::size_t slots = number_in(text, 1, most_jobs);
  const auto srun = [&](std::vector<std::string> words) {
    words.insert(words.begin(),
                 {"srun", "--unbuffered", "--quiet", "--nodes=1", "--ntasks=1", "--mpi=none", "--job-name=cordon"});
    words.push_back(executor);
    return words;
  };
  // With these, srun would label or redirect the streams that carry the executor's messages.
  const std::vector<std::string> redirections{"SLURM_LABELIO", "SLURM_STDINMODE", "SLURM_STDOUTMODE",
                                              "SLURM_STDERRMODE"};
  if (std::getenv("SLURM_JOB_ID") == nullptr) return {{"Slurm", srun({}), slots, true, redirections}};
  const char* const allocated = std::getenv("SLURM_JOB_NUM_NODES");
  const std::size_t count =
      std::min<std::size_t>(slots, number_in(allocated != nullptr ? allocated : "1", 1, UINT32_MAX));
  std::vector<Node> nodes;
  for (std::size_t node = 0; node < count; ++node) {
    nodes.push_back({fmt::format("Slurm's node {}", node),
                     srun({"--overlap", "--cpu-bind=none", fmt::format("--relative={}", node)}),
                     (slots + count - 1 - node) / count, false, redirections});
  }
  return nodes;
}

std::vector<Node> command_nodes(const std::string& text, const std::string& executor) {
  std::vector<std::string> words = split_words(text);
  if (words.empty()) throw UsageError("the command is empty");
  words.push_back(executor);
  return {{fmt::format("'{}'", text), std::move(words)}};
}

}  // namespace

std::span<const Launcher> launchers() {
  static constexpr std::array registry{
      Launcher{"ssh", "HOST[:SLOTS]", "Run on this host, which has the same paths; may be repeated", ssh_nodes},
      Launcher{"slurm", "SLOTS", "Run through srun, inside an allocation or not", slurm_nodes},
      Launcher{"launcher", "COMMAND", "Start executors with this, followed by their path; may be repeated",
               command_nodes},
  };
  return registry;
}

}  // namespace cordon
