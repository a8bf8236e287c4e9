// Hears the watched calls of the processes that it starts, through seccomp's user notification. It needs no tracer.
//
// One thread is under the filter, and its children inherit that. Another answers. The rest of this process is free.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <thread>

#include "isolation/descriptor.hpp"
#include "isolation/inputs/watched_calls.hpp"

namespace cordon {

class CallListener {
 public:
  // Both functions run on the answering thread: the first once, the other before each call goes on.
  // Throws std::system_error where the kernel, or a filter around this process, does not allow it.
  CallListener(std::function<void()> on_start, std::function<void(const PendingCall&)> on_call);
  CallListener(const CallListener&) = delete;
  CallListener& operator=(const CallListener&) = delete;
  ~CallListener();

  // Waits for the work, which may fork.
  void run_filtered(const std::function<void()>& work);
  // How many calls have been withdrawn since this was last asked. A signal does that in the moment before the call is
  // heard, and the call then fails with EINTR unless the handler has SA_RESTART.
  std::uint64_t take_missed_calls();
  // Without CAP_SYS_ADMIN, the filter needs no_new_privs.
  [[nodiscard]] bool denies_privileges() const { return denies_privileges_; }

 private:
  void install_filter(std::string& instructions);
  void answer(const std::function<void(const PendingCall&)>& on_call);
  std::packaged_task<void()> take_work();
  void give_work(std::packaged_task<void()> work);
  void stop_filtered_thread();

  Descriptor listener_;
  bool denies_privileges_ = false;
  std::atomic<std::uint64_t> missed_calls_ = 0;
  std::atomic<std::uint32_t> last_caller_ = 0;  // a call of this thread ends the answering one
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::optional<std::packaged_task<void()>> work_;  // an empty task ends the filtered thread
  std::thread filtered_;
  std::thread answering_;
};

}  // namespace cordon
