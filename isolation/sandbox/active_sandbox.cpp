#include "isolation/sandbox/active_sandbox.hpp"

#include <linux/capability.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "isolation/sandbox/landlock.hpp"
#include "isolation/sandbox/mounts.hpp"
#include "isolation/sandbox/namespaces.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;
using Place = FileView::Place;

bool drop_privileges() {
  // This ends at the last capability, or at once for a user who has none.
  for (long capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0;) ++capability;
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  return syscall(SYS_capset, &header, none.data()) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

}  // namespace

pid_t ActiveSandbox::fork_for(const Sandbox& sandbox) {
  if (sandbox.kind == Sandbox::Kind::namespaces) return fork_into_namespaces(!sandbox.network);
  return checked("starting a process", fork);
}

bool ActiveSandbox::is_same_kind(const Sandbox& left, const Sandbox& right) {
  return left.kind == right.kind && left.network == right.network;
}

ActiveSandbox::ActiveSandbox(const Sandbox& sandbox, fs::path scratch) : scratch_(std::move(scratch)) {
  const bool has_namespaces = sandbox.kind == Sandbox::Kind::namespaces;
  if (has_namespaces || CallFilter::is_available()) filter_.emplace(!has_namespaces);
  if (!has_namespaces) {
    landlock::confine_signals(!sandbox.network);
    return;
  }
  scratch_ = canonical(scratch_);
  view_.emplace([&] {
    if (!sandbox.network) start_loopback();
    scatter_process_ids();
  });
  view_->mount_message_queues();
  arrange({}, "");
}

fs::path ActiveSandbox::add_file(const std::string& name) {
  if (view_) return view_->add_file(name);
  const fs::path& file = files_.emplace_back(scratch_ / name);
  make_mount_point(file, file);
  return file;
}

void ActiveSandbox::arrange(const Sandbox& sandbox, const std::string& folder) {
  writable_ = sandbox.writable;
  if (!view_) return;
  view_->arrange({});
  FileView::Plan plan{{"/dev/shm", Place::empty_layer}};
  std::vector<std::string> layered = sandbox.layered;
  layered.insert(layered.end(), {"/tmp", folder});
  for (const std::string& name : layered) {
    std::error_code missing;
    const fs::path path = fs::weakly_canonical(name, missing);
    const auto holds_it = [&](const std::string& open) { return is_within(path, open); };
    // A folder that does not exist is reported when a test cannot enter it.
    const bool can_lie_under = is_directory(path, missing) || is_within(path, "/dev/shm");
    if (can_lie_under && path != "/" && std::ranges::none_of(writable_, holds_it)) plan[path] = Place::layer;
  }
  for (const std::string& path : writable_) plan[path] = Place::open;
  plan[scratch_] = Place::open;
  view_->arrange(std::move(plan));
}

std::string ActiveSandbox::door(bool wanted) {
  if (view_) view_->set_door(wanted);
  return view_ && wanted ? FileView::door : "";
}

std::function<bool()> ActiveSandbox::confinement(const std::vector<fs::path>& own_folders) const {
  const std::uint64_t connect = landlock::right_to_connect();
  const std::uint64_t all = connect | landlock::right_to_move() | landlock::right_to_write();
  // The mounts already restrict writes, but would let a test connect to any socket that it can see.
  const auto rules = std::make_shared<landlock::Rules>(!view_         ? all
                                                       : connect != 0 ? connect | landlock::right_to_move()
                                                                      : 0);
  if (view_) {
    rules->allow("/", landlock::right_to_move());
    for (const auto& [path, place] : view_->plan()) rules->allow(path, connect);
  } else {
    rules->allow(scratch_, connect);
    for (const fs::path& path : own_folders) rules->allow(path, all);
    for (const fs::path& path : files_) rules->allow(path, all);
    for (const std::string& path : writable_) rules->allow(path, all);
    for (const char* const name : {"full", "null", "ptmx", "pts", "random", "shm", "tty", "urandom", "zero"}) {
      rules->allow(fs::path("/dev") / name, all);
    }
  }
  return [this, rules] { return drop_privileges() && rules->enforce() && (!filter_ || filter_->enforce()); };
}

bool ActiveSandbox::holds_ipc_objects() const {
  std::error_code unreadable;
  return view_ && (holds_system_v_objects() || !fs::is_empty("/dev/mqueue", unreadable));
}

bool ActiveSandbox::has_traces() const { return view_ && (view_->has_writes() || holds_ipc_objects()); }

void ActiveSandbox::copy_writes(const fs::path& folder) const {
  if (view_) view_->copy_writes(folder);
}

void ActiveSandbox::prepare_for_server() {
  if (view_ && view_->is_stacked()) view_->renew(false);
}

bool ActiveSandbox::renew(bool has_server) {
  const bool renews_ipc = holds_ipc_objects();
  if (renews_ipc) {
    checked("creating an IPC namespace", [] { return unshare(CLONE_NEWIPC); });
    view_->mount_message_queues();
  }
  if (view_ && view_->has_writes()) view_->renew(has_server);
  return !renews_ipc;
}

}  // namespace cordon
