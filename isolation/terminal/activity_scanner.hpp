// What /proc shows of a program: the processes of its session, and their descendants.
#pragma once

#include <sys/types.h>

#include <cordon/terminal.hpp>
#include <map>

namespace cordon::terminal {

struct Activity {
  bool asleep = true;  // every thread
  Duration processor_time{};
  // How often each thread has left a processor. Two equal counts of a sleeping thread prove that it slept between.
  std::map<pid_t, std::uint64_t> switches;
};

class ActivityScanner {
 public:
  // Create it before the program starts. Processes that exist by then are never read, so a busy machine costs nothing.
  ActivityScanner();

  std::vector<pid_t> processes_of(pid_t leader);
  Activity activity_of(pid_t leader);

 private:
  std::vector<pid_t> newcomers();

  std::vector<pid_t> strangers_;  // sorted
};

}  // namespace cordon::terminal
