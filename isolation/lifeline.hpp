// Has the kernel kill a process or a process group when this process dies, even of SIGKILL.
#pragma once

#include <fcntl.h>
#include <sys/types.h>

#include <csignal>

#include "isolation/descriptor.hpp"

namespace cordon {

// When one end of a pipe closes, the kernel signals the owner of the other end. Both ends are ours, and either may
// close first. Unlike PR_SET_PDEATHSIG, this reaches processes that are not our children.
class Lifeline {
 public:
  Lifeline() {
    set(F_SETSIG, SIGKILL);
    set(F_SETFL, O_ASYNC);
  }

  // Lets go of the previous one. A negative number is a process group. The kernel is not misled if an id is reused.
  void tie(pid_t process) const { set(F_SETOWN, process); }

 private:
  void set(int command, int value) const {
    for (const Descriptor* end : {&pipe_.read_end, &pipe_.write_end}) fcntl(end->get(), command, value);
  }

  Pipe pipe_ = make_pipe();
};

}  // namespace cordon
