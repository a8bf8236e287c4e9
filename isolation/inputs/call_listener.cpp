#include "isolation/inputs/call_listener.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

namespace cordon {
namespace {

// The kernel's interface, which the headers of Linux 4.18 lack.
struct Notification {
  std::uint64_t id;
  std::uint32_t thread;
  std::uint32_t flags;
  seccomp_data call;
};
struct Response {
  std::uint64_t id;
  std::int64_t value = 0;
  std::int32_t error = 0;
  std::uint32_t flags = 1;  // let the call go on
};
constexpr unsigned long receive_request = _IOWR('!', 0, Notification);
constexpr unsigned long send_request = _IOWR('!', 1, Response);
constexpr unsigned long set_flags_request = _IOW('!', 4, std::uint64_t);
constexpr unsigned long wake_on_same_processor = 1;
constexpr unsigned long allow_speculation = 1U << 2;
constexpr unsigned long new_listener = 1U << 3;
constexpr unsigned long ignore_signals_once_heard = 1U << 5;  // since Linux 5.19

void make_watched_call() { syscall(SYS_faccessat, AT_FDCWD, "", F_OK); }

}  // namespace

CallListener::CallListener(std::function<void()> on_start, std::function<void(const PendingCall&)> on_call)
    : filtered_([this] {
        for (auto work = take_work(); work.valid(); work = take_work()) work();
      }) {
  try {
    // Nobody answers yet, so that thread must not even free memory, for which libc may open a file.
    std::string instructions = notifying_filter();
    run_filtered([&] { install_filter(instructions); });
    answering_ = std::thread([this, start = std::move(on_start), hear = std::move(on_call)] {
      start();
      answer(hear);
    });
  } catch (...) {
    stop_filtered_thread();
    throw;
  }
  take_missed_calls();  // the first call shows where the numbers start
}

CallListener::~CallListener() {
  run_filtered([this] {
    last_caller_ = static_cast<std::uint32_t>(syscall(SYS_gettid));
    make_watched_call();
  });
  answering_.join();
  stop_filtered_thread();
}

std::packaged_task<void()> CallListener::take_work() {
  std::unique_lock lock(mutex_);
  has_work_.wait(lock, [this] { return work_.has_value(); });
  return *std::exchange(work_, {});
}

void CallListener::give_work(std::packaged_task<void()> work) {
  {
    const std::lock_guard lock(mutex_);
    work_ = std::move(work);
  }
  has_work_.notify_one();
}

void CallListener::stop_filtered_thread() {
  give_work({});
  filtered_.join();
}

void CallListener::run_filtered(const std::function<void()>& work) {
  std::packaged_task<void()> task(work);
  std::future<void> done = task.get_future();
  give_work(std::move(task));
  done.get();
}

void CallListener::install_filter(std::string& instructions) {
  const sock_fprog filter{static_cast<unsigned short>(instructions.size() / sizeof(sock_filter)),
                          reinterpret_cast<sock_filter*>(instructions.data())};
  const auto install = [&] {
    constexpr unsigned long flags = new_listener | allow_speculation | ignore_signals_once_heard;
    return static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter));
  };
  int listener = install();
  denies_privileges_ = listener < 0 && errno == EACCES;
  if (denies_privileges_ && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) listener = install();
  if (listener < 0) throw_system_error("seccomp's user notification, which needs Linux 5.19");
  listener_ = Descriptor(listener);
  ioctl(listener, set_flags_request, wake_on_same_processor);  // since Linux 6.6; only speed depends on it
}

// The kernel numbers a filter's notifications in a row, and hands them out in that order. So a gap is a withdrawn call.
void CallListener::answer(const std::function<void(const PendingCall&)>& on_call) {
  std::optional<std::uint64_t> next_id;
  for (bool is_last = false; !is_last;) {
    Notification heard{};
    if (ioctl(listener_.get(), receive_request, &heard) != 0) continue;
    missed_calls_ += heard.id - next_id.value_or(heard.id);
    next_id = heard.id + 1;
    PendingCall call{static_cast<int>(heard.thread), watched_call(heard.call.arch, heard.call.nr)};
    std::ranges::copy(heard.call.args, call.arguments.begin());
    on_call(call);
    is_last = heard.thread == last_caller_ && heard.thread != 0;
    Response response{heard.id};
    retry_interrupted([&] { return ioctl(listener_.get(), send_request, &response); });
  }
}

std::uint64_t CallListener::take_missed_calls() {
  run_filtered(make_watched_call);  // a gap shows only at the next call
  return missed_calls_.exchange(0);
}

}  // namespace cordon
