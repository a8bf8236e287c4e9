// cordon-executor: speaks the protocol on its standard input and output, and needs nothing else.
// `cordon exec` starts it as `cordon-executor INPUT merged|apart`. Tests then read the descriptor INPUT, have one pipe
// or two for their output, and inherit every other descriptor that the executor did.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sysexits.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <string>

#include "executor/session/session.hpp"
#include "isolation/process_tree.hpp"

int main(int count, char** words) {
  using namespace cordon;
  try {
    setsid();  // no controlling terminal for tests, and no Ctrl-C but through the controller
    prctl(PR_SET_PDEATHSIG, SIGCONT, 0, 0, 0);  // even a stopped executor must see its pipe close
    const bool serves_exec = count == 3;
    for (const int descriptor : numbered_entries("/proc/self/fd")) {
      if (descriptor > STDERR_FILENO && !serves_exec) close(descriptor);
    }
    const auto preload = std::filesystem::read_symlink("/proc/self/exe").replace_filename("libcordon-preload.so");
    if (access(preload.c_str(), R_OK) != 0) throw_system_error("reading " + preload.string());
    const TemporaryFolder scratch;
    Slot slot(preload, scratch.path(), nullptr);
    if (serves_exec) {
      slot.test_input = std::stoi(words[1]);
      fcntl(slot.test_input, F_SETFD, FD_CLOEXEC);
      slot.merges_streams = std::string_view(words[2]) == "merged";
    }
    Session session(slot);
    session.greet();
    session.serve();
    return 0;
  } catch (const Abandoned&) {
    return 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "cordon-executor: {}\n", error.what());
    const auto* const failure = dynamic_cast<const std::system_error*>(&error);
    // The controller then goes on with fewer executors.
    return failure != nullptr && failure->code().value() == EAGAIN ? EX_TEMPFAIL : EX_SOFTWARE;
  }
}
