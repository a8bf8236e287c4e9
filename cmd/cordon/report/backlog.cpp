#include "report/backlog.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <map>
#include <system_error>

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

// Past this, the run waits for the reader after all. The tests need the same disk, and SIGXFSZ would kill the
// controller.
std::uint64_t largest_backlog() {
  constexpr std::uint64_t most = std::uint64_t{1} << 30;
  constexpr std::uint64_t share_of_disk = 10;
  rlimit file_size{};
  getrlimit(RLIMIT_FSIZE, &file_size);
  std::error_code error;
  const std::uint64_t free = std::filesystem::space(P_tmpdir, error).available;
  return std::min<std::uint64_t>({most, file_size.rlim_cur, error ? 0 : free / share_of_disk});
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
    catch_up(for_ever);
    return error_ != 0 ? error_ : write_without_sigpipe(stream_.get(), bytes);
  }

  // Gives up, with false, once the reader has taken nothing for that long.
  bool catch_up(int milliseconds) {
    std::array<char, chunk> block;
    while (sent_ < stored_ && has_room(milliseconds)) {
      const auto wanted = std::min(block.size(), static_cast<std::size_t>(stored_ - sent_));
      const ssize_t size = pread(fileno(spool_.get()), block.data(), wanted, sent_);
      error_ = size <= 0 ? EIO : write_without_sigpipe(stream_.get(), {block.data(), static_cast<std::size_t>(size)});
      sent_ += size;
    }
    if (error_ == 0 && sent_ < stored_) return false;
    spool_.reset();
    sent_ = stored_ = 0;
    return true;
  }

 private:
  static constexpr std::size_t chunk = PIPE_BUF;  // what a pipe that has room takes without blocking

  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  [[nodiscard]] bool has_room(int milliseconds) const {
    pollfd polled{stream_.get(), POLLOUT, 0};
    return error_ == 0 && retry_interrupted([&] { return poll(&polled, 1, milliseconds); }) != 0;
  }

  bool store(std::string_view bytes) {
    if (!spool_) spool_.reset(std::tmpfile());
    if (!spool_ || static_cast<std::uint64_t>(stored_) + bytes.size() > most_stored_) return false;
    fcntl(fileno(spool_.get()), F_SETFD, FD_CLOEXEC);
    if (!write_all(fileno(spool_.get()), bytes)) return false;
    stored_ += std::ssize(bytes);
    return true;
  }

  Descriptor stream_;
  std::unique_ptr<std::FILE, Close> spool_;
  std::uint64_t most_stored_ = largest_backlog();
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
