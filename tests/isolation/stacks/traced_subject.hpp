// A subject program under ptrace, which the test moves from one stop to the next.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace cordon {

std::filesystem::path built_subject(const std::string& name);

class TracedSubject {
 public:
  TracedSubject(const std::filesystem::path& program, std::vector<std::string> arguments);
  TracedSubject(const TracedSubject&) = delete;
  TracedSubject& operator=(const TracedSubject&) = delete;
  ~TracedSubject();

  [[nodiscard]] pid_t id() const { return process_; }

  // Each delivers the signal of the previous stop, if any, and returns the thread that stopped.
  pid_t run_to_signal();
  pid_t run_to_exit();

 private:
  pid_t run_to_event(int event);

  pid_t process_ = 0;
  pid_t stopped_ = 0;
  int pending_signal_ = 0;
};

}  // namespace cordon
