#include "executor/launch/spawn_context.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>

#include "executor/launch/preload_settings.hpp"
#include "executor/sanitizers/options.hpp"
#include "protocol/client_messages.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

// The executor enforces the process limit by counting. The kernel's is higher, and only stops a fork bomb in between.
constexpr std::uint32_t spare_processes = 64;

bool lower(decltype(RLIMIT_FSIZE) resource, rlim_t limit) {
  rlimit current{};
  getrlimit(resource, &current);
  const rlimit lowered{std::min(current.rlim_cur, limit), std::min(current.rlim_max, limit)};
  return setrlimit(resource, &lowered) == 0;
}

void add_limits(const Slot& slot, const Supervision& supervision, SpawnPlan& spawn) {
  const Limits& limits = slot.limits;
  if (slot.cgroup && !supervision.keep_processes) spawn.restrictions.emplace_back([&] { return slot.cgroup->join(); });
  if (limits.file_size != 0) spawn.restrictions.emplace_back([&] { return lower(RLIMIT_FSIZE, limits.file_size); });
  // RLIMIT_NPROC counts all of a user's processes, so it is of use only in a user namespace.
  if (limits.processes != 0 && slot.active_sandbox != nullptr && slot.active_sandbox->has_namespaces() &&
      slot.kept.empty()) {
    spawn.restrictions.emplace_back([&] { return lower(RLIMIT_NPROC, limits.processes + spare_processes); });
  }
}

// Coverage data and sanitizer logs must outlive the case, so they are written outside the sandbox.
void lead_data_out(ActiveSandbox& active_sandbox, const KnownProgram& known, const fs::path& folder,
                   Environment& environment) {
  const auto prefix = environment.get("GCOV_PREFIX");
  const auto profile = environment.get("LLVM_PROFILE_FILE");
  const auto log = sanitizer_options::log_prefix(known.environment);
  const std::string door = active_sandbox.door(known.has_gcov || prefix || profile || log);
  if (door.empty()) return;
  const auto through_door = [&](const std::string& path) {
    return door + fs::weakly_canonical(folder / path).string();
  };
  if (known.has_gcov || prefix) {
    const bool strips = environment.get("GCOV_PREFIX_STRIP").has_value();
    environment.apply("GCOV_PREFIX=" + through_door(prefix.value_or(strips ? "." : "/")));
  }
  if (profile) environment.apply("LLVM_PROFILE_FILE=" + through_door(*profile));
  if (log) sanitizer_options::set_log_prefix(environment, through_door(*log));
}

std::pair<SpawnPlan, Environment> spawn_context_of(Slot& slot, const LaunchPlan& plan) {
  const KnownProgram& known = plan.known;
  const Program& program = known.program;
  SpawnPlan spawn{.leads_group = false};
  spawn.directory = folder_of(slot, program);
  spawn.out = slot.channels.pipe(Stream::out).write_end.get();
  const bool merges_streams = slot.merges_streams.value_or(program.keep_output) || plan.command.merges_streams;
  spawn.err = merges_streams ? spawn.out : slot.channels.pipe(Stream::err).write_end.get();
  if (!plan.cases.empty()) spawn.in = slot.test_input;  // a listing must not use it up

  Environment environment = known.environment;
  environment.apply("PWD=" + spawn.directory);
  environment.apply("TMPDIR=" + slot.temporary.path().string());
  environment.apply("TEST_TMPDIR=" + slot.temporary.path().string());
  if (program.clean_environment) {
    environment.apply("HOME=" + slot.temporary.path().string());
    spawn.restrictions.emplace_back([] {
      umask(S_IWGRP | S_IWOTH);
      return true;
    });
  }
  environment.apply(program.environment);
  environment.apply(fmt::format("{}={}", socket_variable, slot.calls.path().string()));

  add_limits(slot, plan.supervision, spawn);
  if (slot.is_recording) spawn.fork_through = std::bind_front(&InputRecorder::start, &*slot.inputs);
  if (slot.active_sandbox != nullptr) {
    lead_data_out(*slot.active_sandbox, known, spawn.directory, environment);
    std::vector<fs::path> own_folders{slot.temporary.path()};
    if (slot.private_directory) own_folders.push_back(slot.private_directory->path());
    spawn.restrictions.push_back(slot.active_sandbox->confinement(own_folders));
  }
  return {std::move(spawn), std::move(environment)};
}

}  // namespace

std::string folder_of(const Slot& slot, const Program& program) {
  return program.directory.empty() ? slot.private_directory->path().string() : program.directory;
}

SpawnPlan test_spawn_plan(Slot& slot, const LaunchPlan& plan, journal::ForkPoint fork_point) {
  auto [spawn, environment] = spawn_context_of(slot, plan);
  spawn.command = plan.known.command_line(plan.command.arguments);
  environment.apply(plan.command.environment);
  sanitizer_options::add_own(environment);
  if (fork_point == journal::ForkPoint::none) environment.apply(plan.command.case_environment);
  slot.channels.journal().settings = {};
  if (plan.preloaded) add_preload(slot, plan, fork_point, environment, spawn);
  spawn.environment = environment.entries();
  return std::move(spawn);
}

SpawnPlan companion_spawn_plan(Slot& slot, const LaunchPlan& plan, std::vector<std::string> command) {
  auto [spawn, environment] = spawn_context_of(slot, plan);
  spawn.command = std::move(command);
  sanitizer_options::add_own(environment);
  spawn.environment = environment.entries();
  return std::move(spawn);
}

}  // namespace cordon
