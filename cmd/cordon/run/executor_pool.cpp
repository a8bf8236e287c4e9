#include "run/executor_pool.hpp"

// Boost 1.81's Asio uses std::exchange without including it.
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>

#include <array>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/stdio.hpp>
#include <csignal>
#include <cstring>
#include <deque>
#include <optional>
#include <vector>

#include "isolation/descriptor.hpp"
#include "isolation/process_tree.hpp"
#include "isolation/scratch.hpp"
#include "protocol/codec.hpp"

namespace cordon {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto tick = 100ms;
constexpr auto patience_for_hello = 20s;
constexpr auto patience_when_stopped = 2s;
constexpr int most_failed_starts = 3;
constexpr auto await = asio::as_tuple(asio::use_awaitable);

struct Executor {
  Executor(asio::io_context& io, const std::filesystem::path& path) : requests(io), reports(io) {
    Pipe down = make_pipe();
    Pipe up = make_pipe();
    boost::process::v2::process_stdio stdio{down.read_end.get(), up.write_end.get(), {}};
    boost::process::v2::process process(io, path.string(), std::vector<std::string>(), stdio);
    pid = process.id();
    process.detach();  // it is reaped here, with the tree that it leaves
    requests.assign(down.write_end.release());
    requests.non_blocking(true);
    reports.assign(up.read_end.release());
  }

  pid_t pid = 0;
  std::size_t slot = 0;
  asio::posix::stream_descriptor requests;
  asio::posix::stream_descriptor reports;
  std::string unsent;
  bool waiting_to_write = false;
  bool greeted = false;
  std::string scratch;
  // Counted in ticks, so that time in which the controller itself was held up does not count.
  Duration silence{};
  std::string why_killed;
};

struct PoolSlot {
  std::shared_ptr<Executor> executor;
  std::string held;  // requests that wait for an executor's Hello
  Duration patience{};
  int failed_starts = 0;
};

std::string describe_end(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

}  // namespace

class ExecutorPool::Loop {
 public:
  Loop(std::filesystem::path executor, std::size_t slots)
      : path_(std::move(executor)), working_slots_(slots), slots_(slots) {
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGCHLD, SIG_DFL);
    if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) signals_.add(SIGHUP);
    for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGTSTP}) signals_.add(number);
    // A shell that execs cordon may leave it children, such as the reader of a `>(...)`.
    for (const ProcessInfo& process : has_children() ? descendants() : std::vector<ProcessInfo>()) {
      inherited_.push_back(process.pid);
    }
    become_subreaper();
  }

  ~Loop() {
    kill_descendants(inherited_);
    for (const PoolSlot& slot : slots_) {
      if (slot.executor) remove_scratch(*slot.executor);
    }
  }

  void run(PoolListener& listener) {
    listener_ = &listener;
    start(watch_signals());
    start(keep_time());
    listener.on_start();
    io_.run();
  }

  void send(std::size_t index, const Request& request) {
    PoolSlot& slot = slots_[index];
    if (!slot.executor) start_executor(index);
    encode(request, slot.executor->greeted ? slot.executor->unsent : slot.held);
    flush(slot.executor);
  }

  void send_to_all(const Control& control) {
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      if (slots_[index].executor) send(index, control);
    }
  }

  std::size_t add_holder() {
    slots_.emplace_back();
    return slots_.size() - 1;
  }

  void exchange(std::size_t index, std::size_t holder) {
    std::swap(slots_[index].executor, slots_[holder].executor);
    for (const std::size_t place : {index, holder}) {
      if (slots_[place].executor) slots_[place].executor->slot = place;
    }
  }

  void release(std::size_t holder) {
    if (slots_[holder].executor) send(holder, Control{Control::Action::quit});
  }

  void wake_on(int descriptor) {
    if (waker_) return;
    waker_.emplace(io_, checked("copying a descriptor", [&] { return fcntl(descriptor, F_DUPFD_CLOEXEC, 0); }));
    waker_->async_wait(asio::posix::descriptor_base::wait_read, [this](const boost::system::error_code& /*error*/) {
      waker_.reset();
      listener_->on_tick();
    });
  }

  void set_patience(std::size_t index, Duration patience) {
    slots_[index].patience = patience;
    if (slots_[index].executor) slots_[index].executor->silence = {};
  }

  void shut_down() {
    if (std::exchange(shutting_down_, true)) return;
    send_to_all({Control::Action::quit});
    for (std::size_t index = 0; index < slots_.size(); ++index) set_patience(index, 60s);
    stop_if_finished();
  }

  [[nodiscard]] Duration now() const { return Clock::now() - started_; }

 private:
  void start(asio::awaitable<void> task) {
    asio::co_spawn(io_, std::move(task), [](const std::exception_ptr& error) {
      if (error) std::rethrow_exception(error);
    });
  }

  void start_executor(std::size_t index) {
    if (access(path_.c_str(), X_OK) != 0) throw_system_error("starting " + path_.string());
    auto executor = slots_[index].executor = std::make_shared<Executor>(io_, path_);
    const Hello hello{.slot = static_cast<std::uint32_t>(index), .slots = static_cast<std::uint32_t>(working_slots_)};
    encode(Request(hello), executor->unsent);
    executor->slot = index;
    start(read_reports(executor));
  }

  void flush(const std::shared_ptr<Executor>& executor) {
    if (executor->unsent.empty() || executor->waiting_to_write) return;
    boost::system::error_code error;
    executor->unsent.erase(0, executor->requests.write_some(asio::buffer(executor->unsent), error));
    // Any other error shows as the end of its reports.
    if (executor->unsent.empty() || (error && error != asio::error::would_block)) return;
    executor->waiting_to_write = true;
    start(flush_later(executor));
  }

  asio::awaitable<void> flush_later(std::shared_ptr<Executor> executor) {
    const auto [error] = co_await executor->requests.async_wait(asio::posix::descriptor_base::wait_write, await);
    executor->waiting_to_write = false;
    if (!error) flush(executor);
  }

  void greet(PoolSlot& slot, const Report& report) {
    const auto* const hello = std::get_if<Hello>(&report);
    if (hello == nullptr) throw ProtocolError("no greeting");
    if (hello->version != protocol_version) {
      throw std::runtime_error(fmt::format("{} speaks protocol version {}, not {}; install cordon again",
                                           path_.string(), hello->version, protocol_version));
    }
    slot.failed_starts = 0;
    slot.executor->greeted = true;
    slot.executor->scratch = hello->scratch;
    slot.executor->unsent += std::exchange(slot.held, {});
    flush(slot.executor);
  }

  asio::awaitable<void> read_reports(std::shared_ptr<Executor> executor) {
    Decoder<Report> decoder;
    std::vector<char> block(std::size_t{1} << 16);
    std::string babble;
    while (babble.empty()) {
      const auto [error, size] = co_await executor->reports.async_read_some(asio::buffer(block), await);
      if (error) break;
      executor->silence = {};
      decoder.feed({block.data(), size});
      try {
        while (auto report = decoder.next()) {
          if (executor->greeted) {
            listener_->on_report(executor->slot, std::move(*report));
          } else {
            greet(slots_[executor->slot], *report);
          }
        }
      } catch (const ProtocolError& mistake) {
        babble = fmt::format("sent {}", mistake.what());
      }
    }
    bury(executor->slot, babble);
  }

  static void remove_scratch(const Executor& executor) {
    if (std::filesystem::path(executor.scratch).filename().string().starts_with("cordon-")) {
      remove_tree(executor.scratch);
    }
  }

  void bury(std::size_t index, const std::string& babble) {
    PoolSlot& slot = slots_[index];
    const std::shared_ptr<Executor> executor = std::exchange(slot.executor, nullptr);
    executor->requests.close();
    kill(executor->pid, SIGKILL);
    int status = 0;
    retry_interrupted([&] { return waitpid(executor->pid, &status, 0); });
    if (status != 0 || !shutting_down_) {
      std::vector<pid_t> spared = inherited_;
      for (const PoolSlot& other : slots_) {
        if (other.executor) spared.push_back(other.executor->pid);
      }
      kill_descendants(spared);
      remove_scratch(*executor);
    }
    if (shutting_down_) return stop_if_finished();
    if (index >= working_slots_) return;

    const std::string why = !babble.empty()                ? babble
                            : executor->why_killed.empty() ? describe_end(status)
                                                           : executor->why_killed;
    if (executor->greeted) {
      listener_->on_executor_lost(index, babble.empty() ? Ending::executor_lost : Ending::garbled,
                                  "its executor " + why);
    } else if (++slot.failed_starts < most_failed_starts) {
      start_executor(index);
      flush(slot.executor);
    } else {
      throw std::runtime_error(fmt::format("{} does not start: it {}", path_.string(), why));
    }
  }

  void stop_if_finished() {
    if (std::none_of(slots_.begin(), slots_.end(), [](const PoolSlot& slot) { return slot.executor; })) io_.stop();
  }

  static void check_on(Executor& executor, Duration patience) {
    executor.silence += tick;
    if (!executor.greeted) patience = patience_for_hello;
    if (patience != Duration::zero() && executor.silence > patience) executor.why_killed = "stopped answering";
    if (executor.silence > patience_when_stopped && executor.silence % 1s == Duration::zero()) {
      const auto process = process_info(executor.pid);
      if (process && process->state == 'T') executor.why_killed = "was stopped by a signal";
    }
    if (!executor.why_killed.empty()) kill(executor.pid, SIGKILL);
  }

  asio::awaitable<void> keep_time() {
    for (asio::steady_timer timer(io_);;) {
      timer.expires_after(tick);
      co_await timer.async_wait(await);
      for (PoolSlot& slot : slots_) {
        if (slot.executor) check_on(*slot.executor, slot.patience);
      }
      listener_->on_tick();
    }
  }

  asio::awaitable<void> watch_signals() {
    for (;;) {
      const auto [error, number] = co_await signals_.async_wait(await);
      if (number != SIGTSTP) {
        listener_->on_signal(number);
        continue;
      }
      listener_->on_suspend();
      send_to_all({Control::Action::pause});
      const Clock::time_point stopped = Clock::now();
      raise(SIGSTOP);
      started_ += Clock::now() - stopped;
      send_to_all({Control::Action::resume});
    }
  }

  std::filesystem::path path_;
  asio::io_context io_{1};
  asio::signal_set signals_{io_};
  std::size_t working_slots_;
  std::deque<PoolSlot> slots_;  // after the working ones, executors that were set aside
  std::optional<asio::posix::stream_descriptor> waker_;
  std::vector<pid_t> inherited_;
  PoolListener* listener_ = nullptr;
  Clock::time_point started_ = Clock::now();
  bool shutting_down_ = false;
};

ExecutorPool::ExecutorPool(std::filesystem::path executor, std::size_t slots)
    : loop_(std::make_unique<Loop>(std::move(executor), slots)) {}
ExecutorPool::~ExecutorPool() = default;

void ExecutorPool::run(PoolListener& listener) { loop_->run(listener); }
void ExecutorPool::send(std::size_t slot, const Request& request) { loop_->send(slot, request); }
std::size_t ExecutorPool::add_holder() { return loop_->add_holder(); }
void ExecutorPool::exchange(std::size_t slot, std::size_t holder) { loop_->exchange(slot, holder); }
void ExecutorPool::release(std::size_t holder) { loop_->release(holder); }
void ExecutorPool::wake_on(int descriptor) { loop_->wake_on(descriptor); }
void ExecutorPool::set_patience(std::size_t slot, Duration patience) { loop_->set_patience(slot, patience); }
void ExecutorPool::shut_down() { loop_->shut_down(); }
Duration ExecutorPool::now() const { return loop_->now(); }

}  // namespace cordon
