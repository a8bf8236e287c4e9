#include "protocol/call_log.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <system_error>
#include <thread>

#include "protocol/codec.hpp"
#include "protocol/kernel.hpp"
#include "protocol/overloaded.hpp"

namespace cordon {
namespace {

constexpr auto poll_interval = std::chrono::milliseconds(1);

struct Entry {
  enum class Kind : std::uint32_t { call, close, release, tick, finish };
  Kind kind = Kind::call;
  Pid pid = 0;
  Duration time{};
  std::uint64_t size = 0;  // of the call that follows
};

bool has_ended(Pid pid) {
  pollfd handle{static_cast<int>(syscall(kernel::pidfd_open, pid, 0)), POLLIN, 0};
  if (handle.fd < 0) return kill(pid, 0) != 0 && errno == ESRCH;
  const bool ended = poll(&handle, 1, 0) == 1;
  close(handle.fd);
  return ended;
}

// This process's view of the test.
struct Replay {
  ino_t file = 0;
  std::uint64_t position = 0;
  Rules rules;
  std::map<Ticket, std::optional<std::string>> answers;  // to this process's open calls
  std::string breach;
  Outcome outcome = Outcome::passed;
};

std::mutex replay_mutex;
int own_log = -1;
Pid log_opener = 0;

Replay& lasting_replay() {
  static Replay* const replay = [] {
    pthread_atfork([] { replay_mutex.lock(); }, [] { replay_mutex.unlock(); }, [] { replay_mutex.unlock(); });
    return new Replay;  // never freed, since exit handlers may still make calls
  }();
  return *replay;
}

// Locks the log against other threads and processes, and replays the entries that are new.
class LockedLog {
 public:
  LockedLog() : replay_(lasting_replay()), guard_(replay_mutex) {
    const char* const path = std::getenv(call_log_variable);
    if (path == nullptr) throw std::runtime_error("this process is not part of a test");
    file_ = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
    if (file_ < 0) throw std::system_error(errno, std::generic_category(), "cannot reach the test's first process");
    owner_ = std::atoi(path + std::strcspn(path, "0123456789"));
    TEMP_FAILURE_RETRY(lockf(file_, F_LOCK, 0));
    struct stat status {};
    fstat(file_, &status);
    if (replay_.file != status.st_ino) replay_ = {status.st_ino};
    for (Entry entry; read_at(replay_.position, &entry, sizeof entry);) {
      std::string request(std::min(entry.size, call_size_limit), '\0');
      read_at(replay_.position + sizeof entry, request.data(), request.size());
      play(entry, request, false);
    }
  }
  LockedLog(const LockedLog&) = delete;
  LockedLog& operator=(const LockedLog&) = delete;
  ~LockedLog() { close(file_); }

  Replay* operator->() { return &replay_; }
  [[nodiscard]] Pid owner() const { return owner_; }

  void append(Entry::Kind kind, Pid pid, std::string_view request = {}) {
    const Entry entry{kind, pid, now(), request.size()};
    const std::string bytes = std::string(reinterpret_cast<const char*>(&entry), sizeof entry).append(request);
    if (write(file_, bytes.data(), bytes.size()) < 0) {
      throw std::system_error(errno, std::generic_category(), "cannot add to the log of calls");
    }
    play(entry, request, true);
  }

  void note_ends() {
    for (const Pid pid : replay_.rules.connected()) {
      if (has_ended(pid)) append(Entry::Kind::close, pid);
    }
    const auto has_promised = [&](Pid pid) { return replay_.rules.has_promised(pid); };
    const bool any_promise = std::ranges::any_of(replay_.rules.connected(), has_promised);
    if (any_promise && !Rules(replay_.rules).tick(now()).empty()) append(Entry::Kind::tick, 0);
  }

 private:
  static Duration now() { return std::chrono::steady_clock::now().time_since_epoch(); }

  bool read_at(std::uint64_t position, void* bytes, std::size_t size) const {
    return pread(file_, bytes, size, static_cast<off_t>(position)) == static_cast<ssize_t>(size);
  }

  Effects effects_of(const Entry& entry, std::string_view request) {
    Rules& rules = replay_.rules;
    switch (entry.kind) {
      case Entry::Kind::close: return rules.close(entry.pid, {});
      case Entry::Kind::release: return rules.release(entry.pid);
      case Entry::Kind::tick: return rules.tick(entry.time);
      case Entry::Kind::finish: return rules.finish();
      case Entry::Kind::call: break;
    }
    Decoder<Call> decoder;
    decoder.feed(request);
    return rules.take({entry.pid}, replay_.position, decoder.next().value(), entry.time);
  }

  // Only the process that adds an entry acts on it.
  void play(const Entry& entry, std::string_view request, bool acts) {
    const auto fail = [&](const std::string& text) {
      replay_.outcome = Outcome::failed;
      if (acts) std::fprintf(stderr, "%s\n", text.c_str());
    };
    const auto stop_all_but = [&](Pid spared, int signal) {
      for (const Pid pid : acts ? replay_.rules.connected() : std::vector<Pid>()) {
        if (pid != spared && pid != owner_) kill(pid, signal);
      }
    };
    for (Effect& effect : effects_of(entry, request)) {
      std::visit(Overloaded{
                     [&](effect::Answer& answer) {
                       if (replay_.answers.contains(answer.ticket)) replay_.answers[answer.ticket] = answer.value;
                     },
                     [&](effect::Breach& breach) {
                       fail(replay_.breach = breach.text);
                       stop_all_but(getpid(), SIGKILL);
                     },
                     [&](effect::StopOthers& stop) { stop_all_but(stop.caller, SIGTERM); },
                     [&](Failure& failure) { fail(failure.text); },
                     [&](call::Skip&) {
                       if (replay_.outcome == Outcome::passed) replay_.outcome = Outcome::skipped;
                     },
                     [](ReportedResult&) {},
                 },
                 effect);
    }
    replay_.position += sizeof entry + entry.size;
  }

  Replay& replay_;
  std::lock_guard<std::mutex> guard_;
  int file_ = -1;
  Pid owner_ = 0;
};

Ticket log_call(std::string_view request, std::span<const Pid> ancestors) {
  LockedLog log;
  log.note_ends();
  Pid caller = getpid();
  for (const Pid ancestor : ancestors) {
    if (!log->rules.is_connected(caller)) caller = ancestor;
  }
  // Another framework's cases share the log, and only done or teardown shows where one of them ends.
  if (caller == log.owner() && log->rules.is_connected(caller) && !log->rules.awaits(caller)) {
    log.append(log->rules.is_over() ? Entry::Kind::finish : Entry::Kind::release, caller);
  }
  const Ticket ticket = log->position;
  log->answers[ticket].reset();
  log.append(Entry::Kind::call, caller, request);
  return ticket;
}

}  // namespace

void open_call_log() {
  constexpr int lowest_descriptor = 20;  // above those that shell scripts redirect
  if (own_log >= 0) close(own_log);
  const int low = memfd_create("cordon-calls", MFD_CLOEXEC);
  own_log = fcntl(low, F_DUPFD_CLOEXEC, lowest_descriptor);
  close(low);
  log_opener = getpid();
  setenv(call_log_variable, fmt::format("/proc/{}/fd/{}", log_opener, own_log).c_str(), 1);
}

bool owns_call_log() { return log_opener != 0 && log_opener == getpid(); }

std::string call_through_log(std::string_view request, std::span<const Pid> ancestors) {
  for (const Ticket ticket = log_call(request, ancestors);; std::this_thread::sleep_for(poll_interval)) {
    LockedLog log;
    if (log->answers[ticket]) return *log->answers.extract(ticket).mapped();
    log.note_ends();
    if (!log->breach.empty()) throw std::runtime_error("the test is over: " + log->breach);
  }
}

Outcome conclude_call_log() {
  if (!owns_call_log() || lseek(own_log, 0, SEEK_END) <= 0) return Outcome::passed;
  for (;; std::this_thread::sleep_for(poll_interval)) {
    LockedLog log;
    if (log->rules.is_connected(log_opener)) log.append(Entry::Kind::release, log_opener);
    log.note_ends();
    if (std::ranges::any_of(log->rules.connected(), [&](Pid pid) { return log->rules.awaits(pid); })) continue;
    log.append(Entry::Kind::finish, 0);
    return log->outcome;
  }
}

}  // namespace cordon
