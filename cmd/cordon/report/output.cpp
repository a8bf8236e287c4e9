#include "report/output.hpp"

#include <csignal>
#include <ctime>
#include <system_error>

#include "isolation/descriptor.hpp"

namespace cordon {
namespace {

// SIGPIPE is blocked for this write only, because tests would inherit an ignored signal. Returns errno, or 0.
int write_without_sigpipe(int descriptor, std::string_view bytes) {
  sigset_t broken_pipe;
  sigset_t previous;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &previous);
  const int error = write_all(descriptor, bytes) ? 0 : errno;
  const timespec at_once{};
  if (error == EPIPE) retry_interrupted([&] { return sigtimedwait(&broken_pipe, nullptr, &at_once); });
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return error;
}

}  // namespace

void Output::write(std::string_view bytes) {
  buffer_ += bytes;
  if (buffer_.size() >= buffer_bytes) flush();
}

void Output::flush() {
  if (error_ == 0 && !buffer_.empty()) error_ = write_without_sigpipe(descriptor_, buffer_);
  buffer_.clear();
}

void Output::finish(std::string_view doing) {
  flush();
  if (error_ != 0 && error_ != EPIPE) throw std::system_error(error_, std::generic_category(), std::string(doing));
}

}  // namespace cordon
