#include "workflow/sandbox_setup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/usage_error.hpp"
#include "isolation/sandbox/probe.hpp"

namespace cordon {
namespace {

// The strictest that any of its cases may get.
SandboxMode strictest_mode(const Entry& entry) {
  SandboxMode strictest = entry.policy.sandbox;
  for (const Override& rule : entry.overrides) strictest = std::max(strictest, rule.change.values().sandbox);
  return strictest;
}

bool could_use_cgroup(const Entry& entry) {
  const auto is_limited = [](const Policy& policy) {
    return policy.limits.memory != 0 || policy.limits.processes != 0;
  };
  return is_limited(entry.policy) ||
         std::ranges::any_of(entry.overrides, [&](const Override& rule) { return is_limited(rule.change.values()); });
}

void resolve(std::vector<std::string>& paths) {
  for (std::string& path : paths) {
    std::error_code error;
    const std::filesystem::path real = std::filesystem::canonical(path, error);
    if (error) throw UsageError(fmt::format("the sandbox cannot open {}: {}", path, error.message()));
    if (real == "/" || real == "/dev" || real == "/proc") {
      throw UsageError(fmt::format("the sandbox cannot open all of {}; name something in it", real.string()));
    }
    path = real;
  }
}

Sandbox::Kind choose_kind(bool needs_all, std::vector<std::string>& notices) {
  const auto obstacle = obstacle_to_namespaces();
  if (!obstacle) return Sandbox::Kind::namespaces;
  if (needs_all) {
    throw UsageError(
        fmt::format("the sandbox needs namespaces, which this machine refuses ({}). To allow them: {}. "
                    "Or use --sandbox=best-effort, which does without",
                    obstacle->what, obstacle->fix));
  }
  notices.push_back(fmt::format("the sandbox is only best-effort, since namespaces are refused ({}). {}",
                                obstacle->what, describe_filters()));
  return Sandbox::Kind::filters;
}

}  // namespace

std::shared_ptr<DelegatedCgroup> set_up_sandbox_and_limits(const PolicyChange& given, std::span<Entry> entries,
                                                           RunOptions& options) {
  const bool is_mode_given = given.sets<&Policy::sandbox>();
  bool needs_all = false;
  bool needs_any = false;
  for (Entry& entry : entries) {
    const SandboxMode mode = is_mode_given ? given.values().sandbox : strictest_mode(entry);
    if (mode == SandboxMode::off) continue;
    needs_any = true;
    needs_all |= mode == SandboxMode::on;
    resolve(entry.policy.sandbox_writable);
    for (Override& rule : entry.overrides) resolve(rule.change.edit<&Policy::sandbox_writable>());
  }
  if (needs_any) {
    // Other machines are simply asked for namespaces. For best-effort, what this machine allows is used as a guess.
    if (!options.is_remote() || !needs_all) options.sandbox = choose_kind(needs_all, options.notices);
  } else if (!is_mode_given && !entries.empty() &&
             (given.sets<&Policy::sandbox_network>() || given.sets<&Policy::sandbox_writable>())) {
    throw UsageError("--sandbox-write and --sandbox-network need --sandbox");
  }
  if (options.is_remote()) return nullptr;
  if (!options.total_memory) options.total_memory = available_memory();
  if (std::ranges::none_of(entries, could_use_cgroup)) return nullptr;
  auto cgroup = std::make_shared<DelegatedCgroup>();
  options.cgroup = cgroup->folder();
  return cgroup;
}

}  // namespace cordon
