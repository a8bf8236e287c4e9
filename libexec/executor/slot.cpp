#include "executor/slot.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "isolation/process_tree.hpp"

namespace cordon {
namespace {

Descriptor signals_as_descriptor() {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGCHLD, SIG_DFL);
  sigset_t set;
  sigemptyset(&set);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&set, number);
  sigprocmask(SIG_SETMASK, &set, nullptr);
  return Descriptor(checked("watching for signals", [&] { return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK); }));
}

}  // namespace

Slot::Slot(const std::filesystem::path& preload_library)
    : signals(signals_as_descriptor()), link(STDIN_FILENO, STDOUT_FILENO), preload(preload_library) {
  become_subreaper();
  // LD_PRELOAD splits at spaces and colons.
  if (preload.find_first_of(" :") != std::string::npos) {
    preload = scratch.path() / preload_library.filename();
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
    if (pending.at(index).ssi_signo != SIGCHLD) throw Abandoned();
  }
}

void Slot::kill_all() {
  server.reset();
  kill_descendants(kept);
}

void Slot::empty_folders() {
  const bool spares_setup = server && server->shares_setup();
  bool intact = temporary.make_empty(spares_setup) || !spares_setup;
  if (private_directory) intact &= private_directory->make_empty(spares_setup);
  if (!intact) server.reset();
}

void Slot::mark_folders() {
  temporary.mark();
  if (private_directory) private_directory->mark();
}

void Slot::keep_folders(const std::filesystem::path& place) {
  if (server && server->shares_setup()) return;  // later cases need them
  const auto keep = [&](const ReusedFolder& folder, const char* name) {
    std::error_code removed_by_test;
    if (!is_empty(folder.path(), removed_by_test)) rename(folder.path(), place / name, removed_by_test);
  };
  keep(temporary, "tmp");
  if (private_directory) keep(*private_directory, "cwd");
}

Subject Slot::subject_of(const KnownProgram& known) {
  return {
      known.program,          known.image, known.environment, known.why_not_preloaded.empty(), channels.report().path(),
      channels.input().path()};
}

}  // namespace cordon
