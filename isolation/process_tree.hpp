// Finds and signals the processes below this one. Being a subreaper keeps them there when their parents end.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace cordon {

struct ProcessInfo {
  pid_t pid = 0;
  pid_t parent = 0;
  char state = '?';
  std::uint32_t threads = 0;
  std::uint64_t start_time = 0;      // tells it from a later process with the same pid
  std::uint64_t children_ticks = 0;  // the CPU time of those that it has waited for
  int exit_signal = 0;               // to its parent; none for a helper such as LeakSanitizer's
  bool is_plain_fork = false;        // it has not called exec since it was forked

  // A main thread that has left before the others is a zombie too.
  [[nodiscard]] bool has_ended() const { return (state == 'Z' || state == 'X') && threads <= 1; }
};

void become_subreaper();
bool has_children();

// Also accepts a thread's id.
std::optional<ProcessInfo> process_info(pid_t pid);
std::string command_of(pid_t pid);

// The numbers that name entries of a folder in /proc.
std::vector<int> numbered_entries(const std::string& folder);

// Parents come first. The `spared` processes and all below them are left out.
std::vector<ProcessInfo> descendants(std::span<const pid_t> spared = {});

// False when the process has gone, or is not ours to signal.
bool send_signal(const ProcessInfo& process, int signal);

// Kills and reaps all descendants, but for the `spared` and those below them. Gives up after a few seconds on
// a process that the kernel will not release.
void kill_descendants(std::span<const pid_t> spared = {});

}  // namespace cordon
