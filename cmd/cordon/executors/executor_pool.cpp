#include "executors/executor_pool.hpp"

// Boost 1.81's Asio uses std::exchange without including it.
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <csignal>
#include <deque>
#include <optional>
#include <vector>

#include "isolation/descriptor.hpp"
#include "isolation/process_tree.hpp"
#include "isolation/scratch.hpp"

namespace cordon {
namespace {

namespace asio = boost::asio;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds time_to_quit{60};
constexpr auto await = asio::as_tuple(asio::use_awaitable);

struct PipedExecutor : Executor {
  PipedExecutor(asio::io_context& io, const Node& node, std::size_t first_slot)
      : Executor(node, first_slot),
        requests(io, process.requests.release()),
        reports(io, process.reports.release()),
        exit_timer(io) {
    requests.non_blocking(true);
  }

  void remove_scratch() const {
    if (!process.is_launcher() && std::filesystem::path(scratch).filename().string().starts_with("cordon-"))
      remove_tree(scratch);
  }

  // A test may stop its executor, which then cannot time the test out. A launcher that has greeted is pinged instead,
  // and one that waits in a queue is left alone.
  [[nodiscard]] bool seems_stopped() const {
    using namespace std::chrono_literals;
    if (process.is_launcher() && (has_greeted || greeting_timeout == 0s)) return false;
    if (silence <= 2s || silence % 1s != 0s) return false;
    const auto info = process_info(process.pid());
    return info && info->state == 'T';
  }

  asio::posix::stream_descriptor requests;
  asio::posix::stream_descriptor reports;
  asio::steady_timer exit_timer;  // SIGCHLD cuts it short
  std::string unsent;
  bool is_waiting_to_write = false;
  std::string scratch;
  Duration greeting_timeout{};
  Duration without_news{};  // of its request; an answer to a ping is no news
};

struct PoolSlot {
  std::shared_ptr<PipedExecutor> executor;
  std::string held;  // requests that wait for a greeting
  Duration reply_timeout{};
};

}  // namespace

class ExecutorPool::Loop {
 public:
  Loop(std::size_t count, PoolListener& pool_listener) : slots(count), job_slots(count), listener(pool_listener) {
    std::signal(SIGPIPE, SIG_IGN);
    if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) signals.add(SIGHUP);
    for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGTSTP}) signals.add(number);
    // A shell that execs cordon may leave it children, such as the reader of a `>(...)`.
    for (const ProcessInfo& process : has_children() ? descendants() : std::vector<ProcessInfo>()) {
      inherited.push_back(process.pid);
    }
    become_subreaper();
    spawn(handle_signals());
    spawn(keep_time());
  }

  ~Loop() {
    std::erase_if(slots, [](const PoolSlot& slot) { return !slot.executor; });
    for (const PoolSlot& slot : slots) slot.executor->process.ask_to_end();
    // A launcher that is killed cannot give back its allocation.
    for (const auto deadline = Clock::now() + launcher_grace; const PoolSlot& slot : slots) {
      slot.executor->process.await_end(deadline);
      slot.executor->process.reap();
    }
    kill_descendants(inherited);
    for (const PoolSlot& slot : slots) slot.executor->remove_scratch();
  }

  void spawn(asio::awaitable<void> task) {
    asio::co_spawn(io, std::move(task), [](const std::exception_ptr& error) {
      if (error) std::rethrow_exception(error);
    });
  }

  void send(PoolSlot& slot, const Request& request) {
    if (!slot.executor) return;
    const auto* const control = std::get_if<Control>(&request);
    slot.executor->was_told_to_quit |= control != nullptr && control->action == Control::Action::quit;
    encode(request, slot.executor->has_greeted ? slot.executor->unsent : slot.held);
    flush(slot.executor);
  }

  void send_to_all(Control::Action action) {
    for (PoolSlot& slot : slots) send(slot, Control{action});
  }

  void flush(const std::shared_ptr<PipedExecutor>& executor) {
    if (executor->unsent.empty() || executor->is_waiting_to_write) return;
    boost::system::error_code error;
    executor->unsent.erase(0, executor->requests.write_some(asio::buffer(executor->unsent), error));
    // A launcher may last until its input ends.
    if (executor->unsent.empty() && executor->was_told_to_quit && executor->process.is_launcher())
      executor->requests.close();
    // Any other error shows as the end of its reports.
    if (executor->unsent.empty() || (error && error != asio::error::would_block)) return;
    executor->is_waiting_to_write = true;
    executor->requests.async_wait(asio::posix::descriptor_base::wait_write, [this, executor](const auto& failure) {
      executor->is_waiting_to_write = false;
      if (!failure) flush(executor);
    });
  }

  void take_greeting(PipedExecutor& executor, const Report& report) {
    const auto* const hello = std::get_if<Hello>(&report);
    if (hello == nullptr) throw ProtocolError("no greeting");
    if (hello->version != protocol_version) {
      return drop(executor, fmt::format("speaks protocol version {}, not {}; install cordon again", hello->version,
                                        protocol_version));
    }
    executor.has_greeted = true;
    executor.scratch = hello->scratch;
    encode(Request(executor.process.hello(executor.home, job_slots)), executor.unsent);
    executor.unsent += std::exchange(slots[executor.slot].held, {});
    flush(slots[executor.slot].executor);
    listener.on_greeting(executor);
  }

  void take(PipedExecutor& executor, Report report) {
    if (!executor.has_greeted) return take_greeting(executor, report);
    if (!std::holds_alternative<Alive>(report)) executor.without_news = {};
    listener.on_report(executor, std::move(report));
  }

  asio::awaitable<void> read_reports(std::shared_ptr<PipedExecutor> executor) {
    std::vector<char> block(std::size_t{1} << 16);
    Ending ending = Ending::executor_lost;
    while (executor->is_connected) {
      const auto [error, size] = co_await executor->reports.async_read_some(asio::buffer(block), await);
      if (error) break;
      executor->silence = {};
      executor->process.feed({block.data(), size});
      try {
        while (auto report = executor->is_connected ? executor->process.next_report() : std::nullopt) {
          take(*executor, std::move(*report));
        }
      } catch (const ProtocolError& mistake) {
        ending = Ending::garbled;
        drop(*executor, fmt::format("sent {}", mistake.what()));
      }
    }
    drop(*executor, "");
    executor->requests.close();
    // A launcher that is ending by itself has a status worth telling.
    if (executor->why_dropped.empty()) co_await launcher_exit(*executor, 2 * tick_interval);
    executor->process.ask_to_end();
    co_await launcher_exit(*executor, launcher_grace);
    reap(*executor, ending);
  }

  asio::awaitable<void> launcher_exit(PipedExecutor& executor, Duration timeout) {
    if (!executor.process.is_launcher()) co_return;
    signals.add(SIGCHLD);
    if (executor.process.has_ended()) co_return;
    executor.exit_timer.expires_after(timeout);
    co_await executor.exit_timer.async_wait(await);
  }

  static void drop(PipedExecutor& executor, std::string why) {
    if (!std::exchange(executor.is_connected, false)) return;
    executor.why_dropped = std::move(why);
    executor.reports.close();
  }

  void reap(PipedExecutor& executor, Ending ending) {
    slots[executor.slot].executor = nullptr;
    const int status = executor.process.reap();
    executor.lacked_room = WIFEXITED(status) && WEXITSTATUS(status) == EX_TEMPFAIL;
    // What a launcher leaves may serve the others, as ssh's shared connection does.
    if (!executor.process.is_launcher() && (status != 0 || !is_shutting_down)) {
      std::vector<pid_t> spared = inherited;
      for (const PoolSlot& other : slots) {
        if (other.executor) spared.push_back(other.executor->process.pid());
      }
      kill_descendants(spared);
      executor.remove_scratch();
    }
    const std::string why = executor.why_dropped.empty() ? describe_wait_status(status) : executor.why_dropped;
    listener.on_exit(executor, ending, why + executor.process.stray_output());
    stop_if_finished();
  }

  void stop_if_finished() {
    if (is_shutting_down && std::ranges::none_of(slots, [](const PoolSlot& slot) { return bool(slot.executor); }))
      io.stop();
  }

  asio::awaitable<void> keep_time() {
    for (asio::steady_timer timer(io);;) {
      timer.expires_after(tick_interval);
      co_await timer.async_wait(await);
      for (const PoolSlot& slot : slots) {
        if (!slot.executor) continue;
        PipedExecutor& executor = *slot.executor;
        executor.silence += tick_interval;
        executor.without_news += tick_interval;
        const Duration timeout = executor.has_greeted ? slot.reply_timeout : executor.greeting_timeout;
        if (timeout != Duration::zero() && executor.without_news > timeout) drop(executor, "stopped answering");
        if (executor.seems_stopped()) drop(executor, "was stopped by a signal");
      }
      listener.on_tick();
    }
  }

  void suspend() {
    listener.on_suspend();
    send_to_all(Control::Action::pause);
    const Clock::time_point stopped = Clock::now();
    raise(SIGSTOP);
    started += Clock::now() - stopped;
    send_to_all(Control::Action::resume);
  }

  asio::awaitable<void> handle_signals() {
    for (;;) {
      const auto [error, number] = co_await signals.async_wait(await);
      if (number == SIGTSTP) {
        suspend();
      } else if (number != SIGCHLD) {
        listener.on_signal(number);
      }
      for (const PoolSlot& slot : slots) {
        if (slot.executor && !slot.executor->is_connected && slot.executor->process.has_ended())
          slot.executor->exit_timer.cancel();
      }
    }
  }

  asio::io_context io{1};
  asio::signal_set signals{io};
  std::deque<PoolSlot> slots;  // the holders come last
  std::size_t job_slots;
  PoolListener& listener;
  std::optional<asio::posix::stream_descriptor> waker;
  std::vector<pid_t> inherited;
  Clock::time_point started = Clock::now();
  bool is_shutting_down = false;
};

ExecutorPool::ExecutorPool(std::size_t slots, PoolListener& listener)
    : loop_(std::make_unique<Loop>(slots, listener)) {}
ExecutorPool::~ExecutorPool() = default;

bool ExecutorPool::handle_event() { return loop_->io.run_one() > 0; }
bool ExecutorPool::is_shutting_down() const { return loop_->is_shutting_down; }
void ExecutorPool::send(std::size_t slot, const Request& request) { loop_->send(loop_->slots[slot], request); }
void ExecutorPool::drop(Executor& executor, std::string why) {
  loop_->drop(static_cast<PipedExecutor&>(executor), std::move(why));
}
std::size_t ExecutorPool::size() const { return loop_->slots.size(); }
Executor* ExecutorPool::in(std::size_t slot) const { return loop_->slots[slot].executor.get(); }
Duration ExecutorPool::now() const { return Clock::now() - loop_->started; }

void ExecutorPool::shut_down() {
  loop_->is_shutting_down = true;
  loop_->send_to_all(Control::Action::quit);
  for (std::size_t slot = 0; slot < size(); ++slot) set_reply_timeout(slot, time_to_quit);
  loop_->stop_if_finished();
}

Executor& ExecutorPool::start(std::size_t slot, const Node& node, Duration greeting_timeout) {
  const auto executor = loop_->slots[slot].executor = std::make_shared<PipedExecutor>(loop_->io, node, slot);
  executor->greeting_timeout = greeting_timeout;
  loop_->spawn(loop_->read_reports(executor));
  return *executor;
}

void ExecutorPool::set_reply_timeout(std::size_t slot, Duration timeout) {
  loop_->slots[slot].reply_timeout = timeout;
  if (in(slot) != nullptr) loop_->slots[slot].executor->without_news = {};
}

std::size_t ExecutorPool::add_holder() {
  loop_->slots.emplace_back();
  return size() - 1;
}

void ExecutorPool::exchange(std::size_t slot, std::size_t holder) {
  std::swap(loop_->slots[slot].executor, loop_->slots[holder].executor);
  for (const std::size_t place : {slot, holder}) {
    if (in(place) != nullptr) in(place)->slot = place;
  }
}

void ExecutorPool::wake_on(int descriptor) {
  if (loop_->waker) return;
  const int copy = checked("copying a descriptor", [&] { return fcntl(descriptor, F_DUPFD_CLOEXEC, 0); });
  loop_->waker.emplace(loop_->io, copy).async_wait(asio::posix::descriptor_base::wait_read, [this](const auto&) {
    loop_->waker.reset();
    loop_->listener.on_wake();
  });
}

}  // namespace cordon
