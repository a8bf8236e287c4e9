// A program that leads a session on a terminal, and dies with the harness. It does not use isolation/spawn, because
// the harness is loaded into users' tests, and must not bring that library and its dependencies along.
#pragma once

#include "activity_scanner.hpp"

namespace cordon::terminal {

struct Ending {
  int status = 0;  // 128 + N after signal N
  int signal = 0;
};

class Child {
 public:
  // Returns after the exec. Throws if that failed.
  Child(const Program& program, const std::string& device);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill_all(); }

  [[nodiscard]] pid_t pid() const { return pid_; }
  // Does not wait. Nor does it reap, so the pid goes on naming this session and no other.
  [[nodiscard]] std::optional<Ending> ending() const;
  [[nodiscard]] Activity activity() { return scanner_.activity_of(pid_); }

 private:
  void kill_all();

  ActivityScanner scanner_;
  pid_t pid_ = 0;
};

}  // namespace cordon::terminal
