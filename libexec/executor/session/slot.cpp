#include "executor/session/slot.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <set>

#include "isolation/process_tree.hpp"
#include "isolation/sandbox/mounts.hpp"

namespace cordon {
namespace {

constexpr std::array ending_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

Descriptor signals_as_descriptor() {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGCHLD, SIG_DFL);
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGCHLD);
  for (const int number : ending_signals) sigaddset(&set, number);
  sigprocmask(SIG_SETMASK, &set, nullptr);
  return Descriptor(
      checked("setting up signal handling", [&] { return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK); }));
}

// Unlike reading the descriptor, this leaves SIGCHLD for the supervisor.
bool is_ending_signal_pending() {
  sigset_t pending;
  sigpending(&pending);
  return std::ranges::any_of(ending_signals, [&](int number) { return sigismember(&pending, number) == 1; });
}

}  // namespace

Slot::Slot(const std::filesystem::path& preload_library, std::filesystem::path scratch_folder, ActiveSandbox* around)
    : signals(signals_as_descriptor()),
      link(STDIN_FILENO, STDOUT_FILENO, scratch_folder,
           [around] { return around == nullptr && is_ending_signal_pending(); }),
      scratch(std::move(scratch_folder)),
      active_sandbox(around),
      preload(preload_library) {
  become_subreaper();
  // LD_PRELOAD splits at spaces and colons.
  if (preload.find_first_of(" :") != std::string::npos) {
    preload = scratch / preload_library.filename();
    std::filesystem::create_symlink(preload_library, preload);
  }
}

Slot::~Slot() {
  kept.clear();
  kill_all();
}

void Slot::take_signals() const {
  std::array<signalfd_siginfo, 8> pending{};
  const ssize_t size = read(signals.get(), pending.data(), sizeof pending);
  for (std::size_t index = 0; size > 0 && index < static_cast<std::size_t>(size) / sizeof pending[0]; ++index) {
    // In a sandbox such a signal can only come from a test, so it is ignored.
    if (pending.at(index).ssi_signo != SIGCHLD && active_sandbox == nullptr) throw Abandoned();
  }
}

void Slot::kill_all() {
  server.reset();
  kill_descendants(kept);
}

void Slot::empty_folders() {
  const bool spares_setup = server && server->shares_setup();
  // Landlock knows a folder by its inode.
  bool intact = temporary.make_empty(spares_setup) || (!spares_setup && active_sandbox == nullptr);
  if (private_directory) intact &= private_directory->make_empty(spares_setup);
  if (!intact) server.reset();
}

void Slot::clear_up(const Sandbox& sandbox) {
  if (active_sandbox != nullptr) let_tests_through(scratch);  // a test can reach it as TMPDIR/..
  if (kept.empty()) empty_folders();
  if (active_sandbox == nullptr || sandbox.keeps_state) return;
  // Removes what a test has put beside its folders, such as "${TMPDIR}name" with no slash.
  static const std::set<std::string> own{"calls", "input", "libcordon-preload.so", "report", "t", "w"};
  std::error_code removed;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(scratch, removed)) {
    const std::string name = entry.path().filename();
    if (!own.contains(name) && !name.starts_with("kept-")) remove_tree(entry.path());
  }
  // The recorder's thread would start its processes in the old namespace.
  if (!active_sandbox->renew(server.has_value())) drop_recorder();
}

void Slot::set_limits(const Limits& wanted) {
  if (wanted == limits) return;
  server.reset();
  cgroup.reset();
  limits = {};
  if (!wanted.cgroup.empty()) {
    const std::string root = machine_root ? path_through(machine_root).string() : "";
    // One more process, for a fork server.
    cgroup.emplace(root + wanted.cgroup, wanted.memory, wanted.processes == 0 ? 0 : wanted.processes + 1);
  }
  limits = wanted;
}

std::string Slot::set_recording(bool wanted, const std::string& shared_temporary) {
  std::string obstacle;
  try {
    if (wanted && !inputs) inputs.emplace([free = affinity] { free.free_spawned(0); });
  } catch (const std::system_error& error) {
    obstacle = error.what();
  }
  if (std::exchange(is_recording, wanted && inputs) != (wanted && inputs)) server.reset();
  if (is_recording) {
    std::vector<std::string> own_folders{scratch, std::filesystem::path(channels.report().path()).parent_path()};
    if (!shared_temporary.empty()) own_folders.push_back(shared_temporary);
    inputs->begin(own_folders);
  }
  return obstacle;
}

void Slot::drop_recorder() {
  server.reset();
  inputs.reset();
  is_recording = false;
}

void Slot::mark_folders() {
  temporary.mark();
  if (private_directory) private_directory->mark();
}

void Slot::keep_folders(const std::filesystem::path& place) {
  if (active_sandbox != nullptr) active_sandbox->copy_writes(place / "written");
  if (server && server->shares_setup()) return;  // later cases need them
  const auto keep = [&](const ReusedFolder& folder, const char* name) {
    std::error_code removed_by_test;
    if (!is_empty(folder.path(), removed_by_test)) rename(folder.path(), place / name, removed_by_test);
  };
  keep(temporary, "tmp");
  if (private_directory) keep(*private_directory, "cwd");
}

Subject Slot::subject_of(const KnownProgram& known) {
  return {known.program,
          known.image,
          known.environment,
          known.why_not_preloaded.empty(),
          channels.report().path(),
          channels.input().path(),
          known.why_not_preloaded,
          known.preload_list(preload)};
}

}  // namespace cordon
