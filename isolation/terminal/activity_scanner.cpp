#include "activity_scanner.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <iterator>

#include "system.hpp"

namespace cordon::terminal {
namespace {

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t session = 0;
  long ticks = 0;  // of processor time, with that of the children it has reaped
};

// Empty if the process has gone.
std::string read_proc_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 2048> buffer{};
  for (ssize_t count = 0; (count = read(file.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return text;
}

std::vector<pid_t> numbers_in(const std::string& folder) {
  std::vector<pid_t> numbers;
  DIR* const listing = opendir(folder.c_str());
  if (listing == nullptr) return numbers;
  while (const dirent* const entry = readdir(listing)) {
    if (const pid_t number = std::atoi(entry->d_name); number > 0) numbers.push_back(number);
  }
  closedir(listing);
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

std::optional<Process> read_process(pid_t pid) {
  const std::string stat = read_proc_file(fmt::format("/proc/{}/stat", pid));
  const std::size_t name_end = stat.rfind(')');
  if (name_end == std::string::npos) return std::nullopt;
  Process process{pid};
  std::array<long, 4> times{};
  std::sscanf(&stat[name_end], ") %*c %d %*d %d %*s %*s %*s %*s %*s %*s %*s %ld %ld %ld %ld", &process.parent,
              &process.session, &times[0], &times[1], &times[2], &times[3]);
  for (const long ticks : times) process.ticks += ticks;
  return process;
}

std::vector<Process> family_of(pid_t leader, const std::vector<pid_t>& candidates) {
  std::vector<Process> all;
  for (const pid_t pid : candidates) {
    if (const auto process = read_process(pid)) all.push_back(*process);
  }
  auto family_end = std::partition(all.begin(), all.end(), [&](const Process& one) { return one.session == leader; });
  for (auto member = all.begin(); member != family_end; ++member) {
    family_end = std::partition(family_end, all.end(), [&](const Process& one) { return one.parent == member->pid; });
  }
  all.erase(family_end, all.end());
  return all;
}

// The rest of a status file, from the value of this field on.
const char* value_of(const std::string& status, std::string_view field) {
  const std::size_t start = status.find(fmt::format("\n{}:\t", field));
  return start == std::string::npos ? "" : &status[start + field.size() + 3];
}

}  // namespace

ActivityScanner::ActivityScanner() : strangers_(numbers_in("/proc")) {}

// An unrelated process that has ended is forgotten, since its pid may be used again.
std::vector<pid_t> ActivityScanner::newcomers() {
  const std::vector<pid_t> all = numbers_in("/proc");
  std::erase_if(strangers_, [&](pid_t pid) { return !std::binary_search(all.begin(), all.end(), pid); });
  std::vector<pid_t> others;
  std::set_difference(all.begin(), all.end(), strangers_.begin(), strangers_.end(), std::back_inserter(others));
  return others;
}

std::vector<pid_t> ActivityScanner::processes_of(pid_t leader) {
  std::vector<pid_t> pids;
  for (const Process& process : family_of(leader, newcomers())) pids.push_back(process.pid);
  return pids;
}

Activity ActivityScanner::activity_of(pid_t leader) {
  Activity activity;
  bool leader_lives = false;
  for (const Process& process : family_of(leader, newcomers())) {
    activity.processor_time += process.ticks * (Duration(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK));
    for (const pid_t thread : numbers_in(fmt::format("/proc/{}/task", process.pid))) {
      const std::string status = read_proc_file(fmt::format("/proc/{}/task/{}/status", process.pid, thread));
      // Waiting for the disk (D) or for a tracer (t) ends by itself, so neither is sleep.
      const char state = *value_of(status, "State");
      activity.asleep &= state == 'S' || state == 'T' || state == 'Z';
      leader_lives |= process.pid == leader && state != 'Z';
      activity.switches[thread] = std::strtoull(value_of(status, "voluntary_ctxt_switches"), nullptr, 10) +
                                  std::strtoull(value_of(status, "nonvoluntary_ctxt_switches"), nullptr, 10);
    }
  }
  // The status of a dead leader is about to arrive, though a tracer may delay it. If /proc hides the leader, as it may
  // a setuid program, a step without output is the only sign that it is idle.
  if (activity.switches.contains(leader) && !leader_lives) activity.asleep = false;
  return activity;
}

}  // namespace cordon::terminal
