#include "report/backlog.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <map>
#include <system_error>

#include "base/spool_file.hpp"
#include "isolation/descriptor.hpp"

namespace cordon {
namespace {

constexpr int for_ever = -1;
constexpr int milliseconds_of_turn = 100;
constexpr int milliseconds_after_signal = 1000;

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

// The stream's file description is shared with other processes, so it is polled and not made non-blocking.
class DeferredStream {
 public:
  explicit DeferredStream(int descriptor)
      : stream_(fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)), error_(stream_ ? 0 : errno) {}

  int write(std::string_view bytes) {
    catch_up(0);
    for (; sent_ == stored_ && !bytes.empty() && has_room(0); bytes.remove_prefix(std::min(bytes.size(), chunk)))
      error_ = write_without_sigpipe(stream_.get(), bytes.substr(0, chunk));
    if (error_ != 0 || bytes.empty() || store(bytes)) return error_;
    // With no room on the disk, the run waits for the reader after all.
    catch_up(for_ever);
    return error_ != 0 ? error_ : write_without_sigpipe(stream_.get(), bytes);
  }

  // Gives up, with false, once the reader has taken nothing for that long.
  bool catch_up(int milliseconds) {
    while (sent_ < stored_ && has_room(milliseconds)) {
      const std::size_t size = std::min(chunk, static_cast<std::size_t>(stored_ - sent_));
      error_ = write_without_sigpipe(stream_.get(), spool_.read(sent_, size));
      sent_ += static_cast<off_t>(size);
    }
    if (error_ == 0 && sent_ < stored_) return false;
    spool_.release(0, static_cast<std::size_t>(stored_));
    sent_ = stored_ = 0;
    return true;
  }

 private:
  static constexpr std::size_t chunk = PIPE_BUF;  // what a pipe that has room takes without blocking

  [[nodiscard]] bool has_room(int milliseconds) const {
    pollfd polled{stream_.get(), POLLOUT, 0};
    return error_ == 0 && retry_interrupted([&] { return poll(&polled, 1, milliseconds); }) != 0;
  }

  bool store(std::string_view bytes) {
    if (!spool_.append(bytes)) return false;
    stored_ += std::ssize(bytes);
    return true;
  }

  Descriptor stream_;
  SpoolFile spool_{0.1};
  off_t sent_ = 0;
  off_t stored_ = 0;
  int error_;
};

class Backlog final : public Observer {
 public:
  static inline Backlog* current = nullptr;

  explicit Backlog(int console) : console_(console) { current = this; }
  Backlog(const Backlog&) = delete;
  Backlog& operator=(const Backlog&) = delete;
  ~Backlog() override {
    current = nullptr;
    // In turns, and each is closed once it is empty, since a reader may wait for the end of one to read another.
    while (!streams_.empty() && !was_signalled_) {
      for (auto stream = streams_.begin(); stream != streams_.end();)
        stream = stream->second.catch_up(milliseconds_of_turn) ? streams_.erase(stream) : std::next(stream);
    }
    for (auto& [file, stream] : streams_) stream.catch_up(milliseconds_after_signal);
  }

  void observe(const Event& event, Duration /*now*/) override {
    if (std::holds_alternative<event::Tick>(event)) {
      for (auto& [file, stream] : streams_) stream.catch_up(0);
    }
    const auto* const finished = std::get_if<event::RunFinished>(&event);
    if (finished == nullptr) return;
    was_signalled_ = finished->result.signal != 0;
    if (console_error_ != 0 && !was_signalled_)
      throw std::system_error(console_error_, std::generic_category(), "writing to the console");
  }

  int write(int descriptor, std::string_view bytes) {
    struct stat file {};
    const bool has_reader = fstat(descriptor, &file) == 0 && !S_ISREG(file.st_mode);
    const int error = has_reader
                          ? streams_.try_emplace({file.st_dev, file.st_ino}, descriptor).first->second.write(bytes)
                          : write_without_sigpipe(descriptor, bytes);
    if (descriptor == console_ && error != 0 && error != EPIPE) console_error_ = error;
    return error;
  }

 private:
  // Descriptors of one stream share its backlog, which keeps their lines in order.
  std::map<std::pair<dev_t, ino_t>, DeferredStream> streams_;
  int console_;
  int console_error_ = 0;
  bool was_signalled_ = false;
};

}  // namespace

std::unique_ptr<Observer> make_backlog(int console) { return std::make_unique<Backlog>(console); }

int write_or_defer(int descriptor, std::string_view bytes) {
  return Backlog::current != nullptr ? Backlog::current->write(descriptor, bytes)
                                     : write_without_sigpipe(descriptor, bytes);
}

}  // namespace cordon
