// cordon-executor: speaks the protocol on its standard input and output, and needs nothing else.
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sysexits.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "executor/session/session.hpp"
#include "isolation/process_tree.hpp"

int main() {
  using namespace cordon;
  try {
    setsid();  // no controlling terminal for tests, and no Ctrl-C but through the controller
    prctl(PR_SET_PDEATHSIG, SIGCONT, 0, 0, 0);  // even a stopped executor must see its pipe close
    for (const int descriptor : numbered_entries("/proc/self/fd")) {
      if (descriptor > STDERR_FILENO) close(descriptor);
    }
    const auto preload = std::filesystem::read_symlink("/proc/self/exe").replace_filename("libcordon-preload.so");
    if (access(preload.c_str(), R_OK) != 0) throw_system_error("reading " + preload.string());
    const TemporaryFolder scratch;
    Slot slot(preload, scratch.path(), nullptr);
    Session session(slot);
    session.greet();
    session.serve();
    return 0;
  } catch (const Abandoned&) {
    return 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "cordon-executor: {}\n", error.what());
    return EX_SOFTWARE;
  }
}
