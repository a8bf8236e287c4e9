#include "executor/session/sandboxed_executor.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include <csignal>

#include "executor/session/session.hpp"
#include "isolation/process_tree.hpp"
#include "isolation/sandbox/mounts.hpp"

namespace cordon {
namespace {

// In the forked child, which must unwind nothing of its parent's.
[[noreturn]] void serve_inside(const Slot& outer, const Sandbox& sandbox, const std::filesystem::path& scratch,
                               Descriptor machine_root) {
  try {
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    for (const int descriptor : numbered_entries("/proc/self/fd")) {
      if (descriptor > STDERR_FILENO && descriptor != machine_root.get()) close(descriptor);
    }
    const std::filesystem::path preload = std::filesystem::canonical(outer.preload);
    ActiveSandbox active_sandbox(sandbox, scratch);
    Slot slot(preload, scratch, &active_sandbox);
    slot.affinity = outer.affinity;
    slot.merges_streams = outer.merges_streams;
    slot.machine_root = std::move(machine_root);
    Session(slot).serve();
  } catch (const Abandoned&) {
    _exit(1);
  } catch (const std::exception& error) {
    fmt::print(stderr, "cordon-executor: in the sandbox: {}\n", error.what());
  }
  _exit(EX_SOFTWARE);
}

}  // namespace

SandboxedExecutor::SandboxedExecutor(Slot& outer, Sandbox sandbox)
    : outer_(outer), sandbox_(std::move(sandbox)), scratch_(outer.scratch / "s") {
  outer.drop_recorder();  // a raw clone must not meet other threads
  remove_tree(scratch_);
  checked("creating " + scratch_.string(), [&] { return mkdir(scratch_.c_str(), S_IRWXU); });
  Pipe requests = make_pipe();
  Descriptor machine_root = hold("/");
  pid_ = ActiveSandbox::fork_for(sandbox_);
  if (pid_ == 0) {
    dup2(requests.read_end.get(), STDIN_FILENO);
    serve_inside(outer, sandbox_, scratch_, std::move(machine_root));
  }
  requests_ = std::move(requests.write_end);
  if (outer.link.paused()) pass_on(Control{Control::Action::pause});
  outer.link.copy_controls_to([this](const Control& control) { pass_on(control); });
}

SandboxedExecutor::~SandboxedExecutor() {
  outer_.link.copy_controls_to({});
  outer_.kill_all();
}

bool SandboxedExecutor::is_lost() const {
  siginfo_t change{};
  return waitid(P_PID, static_cast<id_t>(pid_), &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) != 0 ||
         change.si_pid != 0;
}

void SandboxedExecutor::pass_on(const Request& request) const {
  std::string bytes;
  encode(request, bytes);
  if (!write_all(requests_.get(), bytes)) throw Abandoned();
}

}  // namespace cordon
