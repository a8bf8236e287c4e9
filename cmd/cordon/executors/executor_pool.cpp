#include "executors/executor_pool.hpp"

// Boost 1.81's Asio uses std::exchange without including it.
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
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

#include "executors/executor_process.hpp"
#include "executors/heartbeat.hpp"
#include "isolation/descriptor.hpp"
#include "isolation/process_tree.hpp"
#include "isolation/scratch.hpp"

namespace cordon {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto tick = 100ms;
constexpr auto patience_for_hello = 20s;
constexpr auto patience_when_stopped = 2s;
constexpr auto await = asio::as_tuple(asio::use_awaitable);

struct Executor {
  Executor(asio::io_context& io, const Node& node, std::size_t place)
      : process(node),
        home(place),
        slot(place),
        requests(io, process.requests.release()),
        reports(io, process.reports.release()) {
    requests.non_blocking(true);
  }

  ExecutorProcess process;
  std::size_t home;  // the slot that it was started for
  std::size_t slot;
  asio::posix::stream_descriptor requests;
  asio::posix::stream_descriptor reports;
  std::string unsent;
  bool waiting_to_write = false;
  bool greeted = false;
  bool has_started = false;  // elsewhere, that takes an answer, since a launcher may carry only its output
  bool is_doubted = false;   // until it next answers a ping
  bool is_dismissed = false;
  std::string scratch;
  Heartbeat questions;
  // Counted in ticks, so that time in which the controller itself was held up does not count.
  Duration silence{};
  Duration without_news{};  // of its request
  std::string why_dropped;
};

struct PoolSlot {
  std::shared_ptr<Executor> executor;
  std::string held;  // requests that wait for an executor's Hello
  Duration patience{};
};

}  // namespace

class ExecutorPool::Loop {
 public:
  Loop(std::vector<Node> nodes, Duration node_timeout)
      : nodes_(std::move(nodes)), node_timeout_(node_timeout), slots_(book_.slots()) {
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
    for (const PoolSlot& slot : slots_) {
      if (!slot.executor) continue;
      slot.executor->process.ask_to_end();
      if (is_local()) slot.executor->process.reap();
    }
    // A launcher that is killed cannot give back its allocation.
    for (const auto deadline = Clock::now() + patience_for_launcher; PoolSlot & slot : slots_) {
      if (!slot.executor) continue;
      slot.executor->process.await_end(deadline);
      slot.executor->process.reap();
    }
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
    fill_slots();
    io_.run();
  }

  void send(std::size_t index, const Request& request) {
    PoolSlot& slot = slots_[index];
    if (!slot.executor && is_local()) start_executor(index);
    if (!slot.executor || (!is_local() && !slot.executor->greeted)) return;
    Executor& executor = *slot.executor;
    const auto* const control = std::get_if<Control>(&request);
    if (control != nullptr && Heartbeat::is_one(control->action)) {
      encode(executor.questions.ask(control->action, now()), executor.unsent);
    } else {
      executor.is_dismissed |= control != nullptr && control->action == Control::Action::quit;
      encode(request, executor.greeted ? executor.unsent : slot.held);
    }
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
    if (slots_[index].executor) slots_[index].executor->without_news = {};
  }

  void shut_down() {
    if (std::exchange(shutting_down_, true)) return;
    send_to_all({Control::Action::quit});
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      set_patience(index, 60s);
      if (has_executor(index) && !is_local() && !slots_[index].executor->has_started)
        drop(*slots_[index].executor, "was not needed");
    }
    stop_if_finished();
  }

  [[nodiscard]] const NodeHealth& book() const { return book_; }
  [[nodiscard]] bool has_executor(std::size_t index) const { return slots_[index].executor != nullptr; }

  [[nodiscard]] bool is_ready(std::size_t index) const {
    const Executor* const executor = slots_[index].executor.get();
    return is_local() ||
           (executor != nullptr && executor->greeted && !executor->is_doubted && executor->reports.is_open());
  }

  [[nodiscard]] std::size_t node_in(std::size_t index) const {
    return book_.node_of(has_executor(index) ? slots_[index].executor->home : index);
  }

  [[nodiscard]] Duration round_trip(std::size_t index) const {
    return has_executor(index) ? slots_[index].executor->questions.round_trip() : Duration::zero();
  }

  [[nodiscard]] Duration now() const { return Clock::now() - started_; }

 private:
  [[nodiscard]] bool is_local() const { return nodes_.front().is_local(); }

  void start(asio::awaitable<void> task) {
    asio::co_spawn(io_, std::move(task), [](const std::exception_ptr& error) {
      if (error) std::rethrow_exception(error);
    });
  }

  void start_executor(std::size_t index) {
    const auto executor = std::make_shared<Executor>(io_, nodes_[book_.node_of(index)], index);
    slots_[index].executor = executor;
    book_.on_start(index);

    start(read_reports(executor));
  }

  // Elsewhere, an executor is there before its work, so that no job waits for a node that never answers.
  void fill_slots() {
    for (std::size_t index = 0; index < book_.slots() && !is_local() && !shutting_down_; ++index) {
      try {
        if (!has_executor(index) && book_.may_start(index, now())) start_executor(index);
      } catch (const std::system_error& error) {
        book_.on_start(index);
        book_.on_failed_start(index, false, now());
        listener_->on_node_failed(book_.node_of(index), error.what());
      }
    }
  }

  void flush(const std::shared_ptr<Executor>& executor) {
    if (executor->unsent.empty() || executor->waiting_to_write) return;
    boost::system::error_code error;
    executor->unsent.erase(0, executor->requests.write_some(asio::buffer(executor->unsent), error));
    // A launcher may last until its input ends.
    if (executor->unsent.empty() && executor->is_dismissed && !is_local()) executor->requests.close();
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

  void greet(Executor& executor, const Report& report) {
    const auto* const hello = std::get_if<Hello>(&report);
    if (hello == nullptr) throw ProtocolError("no greeting");
    if (hello->version != protocol_version) {
      const std::string why =
          fmt::format("speaks protocol version {}, not {}; install cordon again", hello->version, protocol_version);
      if (is_local()) throw std::runtime_error(nodes_.front().command.front() + " " + why);
      return drop(executor, why);
    }
    executor.greeted = true;
    executor.scratch = hello->scratch;
    encode(Request(executor.process.hello(executor.home, book_.slots())), executor.unsent);
    executor.unsent += std::exchange(slots_[executor.slot].held, {});
    flush(slots_[executor.slot].executor);
    is_local() ? welcome(executor) : doubt(executor);
  }

  void welcome(Executor& executor) {
    executor.has_started = true;
    book_.on_greeting(executor.home);
    listener_->on_executor_started(executor.home, book_.node_of(executor.home));
    fill_slots();
  }

  void doubt(Executor& executor) {
    executor.is_doubted = true;
    send(executor.slot, Control{Control::Action::ping});
  }

  void take_sign_of_life(Executor& executor, const Alive& alive) {
    const std::vector<std::size_t> withdrawals = executor.questions.settle(alive, now());
    if (!executor.has_started) welcome(executor);
    for (const std::size_t count : withdrawals) listener_->on_withdrawn(executor.slot, count);
    if (executor.questions.are_settled() && std::exchange(executor.is_doubted, false)) listener_->on_ready();
  }

  void take(Executor& executor, Report report) {
    if (!executor.greeted) return greet(executor, report);
    if (const auto* const alive = std::get_if<Alive>(&report)) return take_sign_of_life(executor, *alive);
    executor.without_news = {};
    listener_->on_report(executor.slot, std::move(report));
  }

  asio::awaitable<void> read_reports(std::shared_ptr<Executor> executor) {
    std::vector<char> block(std::size_t{1} << 16);
    Ending ending = Ending::executor_lost;
    while (executor->reports.is_open()) {
      const auto [error, size] = co_await executor->reports.async_read_some(asio::buffer(block), await);
      if (error) break;
      executor->silence = {};
      executor->process.feed({block.data(), size});
      try {
        while (auto report = executor->reports.is_open() ? executor->process.next_report() : std::nullopt) {
          take(*executor, std::move(*report));
        }
      } catch (const ProtocolError& mistake) {
        ending = Ending::garbled;
        drop(*executor, fmt::format("sent {}", mistake.what()));
      }
    }
    executor->reports.close();
    executor->requests.close();
    // One that is ending by itself has a status worth telling.
    if (executor->why_dropped.empty()) co_await end_of(*executor, 2 * tick);
    executor->process.ask_to_end();
    co_await end_of(*executor, patience_for_launcher);
    bury(*executor, ending);
  }

  asio::awaitable<void> end_of(const Executor& executor, Duration patience) {
    asio::steady_timer timer(io_);
    for (const auto deadline = Clock::now() + patience;
         !is_local() && !executor.process.has_ended() && Clock::now() < deadline;) {
      timer.expires_after(2ms);
      co_await timer.async_wait(await);
    }
  }

  static void drop(Executor& executor, std::string why) {
    if (!executor.reports.is_open()) return;
    executor.why_dropped = std::move(why);
    executor.reports.close();
  }

  void remove_scratch(const Executor& executor) const {
    if (is_local() && std::filesystem::path(executor.scratch).filename().string().starts_with("cordon-")) {
      remove_tree(executor.scratch);
    }
  }

  void bury(Executor& executor, Ending ending) {
    const std::size_t node = book_.node_of(executor.home);
    slots_[executor.slot].executor = nullptr;
    const int status = executor.process.reap();
    // What a launcher leaves may serve the others, as ssh's shared connection does.
    if (is_local() && (status != 0 || !shutting_down_)) {
      std::vector<pid_t> spared = inherited_;
      for (const PoolSlot& other : slots_) {
        if (other.executor) spared.push_back(other.executor->process.pid());
      }
      kill_descendants(spared);
      remove_scratch(executor);
    }
    const std::string why = (executor.why_dropped.empty() ? describe_wait_status(status) : executor.why_dropped) +
                            executor.process.last_words();
    if (executor.has_started) {
      book_.on_end(executor.home);
      listener_->on_executor_stopped(executor.home, node, executor.is_dismissed ? "" : why);
    }
    if (shutting_down_) return stop_if_finished();
    if (!executor.has_started) return take_failed_start(executor, why);

    for (const PoolSlot& other : slots_) {
      if (!is_local() && !executor.is_dismissed && other.executor && other.executor->greeted &&
          book_.node_of(other.executor->home) == node)
        doubt(*other.executor);
    }
    if (executor.slot < book_.slots()) {
      listener_->on_executor_lost(executor.slot, node, ending, why);
    } else if (!executor.is_dismissed) {
      listener_->on_holder_lost(executor.slot);
    }
    fill_slots();
  }

  void take_failed_start(const Executor& executor, const std::string& why) {
    const bool is_given_up = book_.on_failed_start(executor.home, is_local() || executor.why_dropped.empty(), now());
    if (!is_local()) {
      if (is_given_up) listener_->on_node_failed(book_.node_of(executor.home), "it " + why);
    } else if (is_given_up) {
      throw std::runtime_error(fmt::format("{} does not start: it {}", nodes_.front().command.front(), why));
    } else if (executor.slot < book_.slots()) {
      start_executor(executor.slot);
    }
  }

  void stop_if_finished() {
    if (std::none_of(slots_.begin(), slots_.end(), [](const PoolSlot& slot) { return slot.executor; })) io_.stop();
  }

  void check_on(Executor& executor, Duration patience) {
    executor.silence += tick;
    executor.without_news += tick;
    if (!executor.greeted) patience = is_local() ? patience_for_hello : 2 * node_timeout_;
    if (!executor.greeted && nodes_[book_.node_of(executor.home)].may_queue) return;
    if (patience != Duration::zero() && executor.without_news > patience) drop(executor, "stopped answering");
    if (!is_local() && executor.greeted) {
      if (executor.silence > node_timeout_) drop(executor, "stopped answering");
      if (executor.silence % (node_timeout_ / 4) < tick) send(executor.slot, Control{Control::Action::ping});
    } else if (executor.silence > patience_when_stopped && executor.silence % 1s == Duration::zero()) {
      const auto process = process_info(executor.process.pid());
      if (process && process->state == 'T') drop(executor, "was stopped by a signal");
    }
  }

  asio::awaitable<void> keep_time() {
    for (asio::steady_timer timer(io_);;) {
      timer.expires_after(tick);
      co_await timer.async_wait(await);
      for (PoolSlot& slot : slots_) {
        if (slot.executor) check_on(*slot.executor, slot.patience);
      }
      fill_slots();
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

  std::vector<Node> nodes_;
  NodeHealth book_{nodes_};
  Duration node_timeout_;
  asio::io_context io_{1};
  asio::signal_set signals_{io_};
  std::deque<PoolSlot> slots_;  // after the working ones, executors that were set aside
  std::optional<asio::posix::stream_descriptor> waker_;
  std::vector<pid_t> inherited_;
  PoolListener* listener_ = nullptr;
  Clock::time_point started_ = Clock::now();
  bool shutting_down_ = false;
};

ExecutorPool::ExecutorPool(std::vector<Node> nodes, Duration node_timeout)
    : loop_(std::make_unique<Loop>(std::move(nodes), node_timeout)) {}
ExecutorPool::~ExecutorPool() = default;

void ExecutorPool::run(PoolListener& listener) { loop_->run(listener); }
void ExecutorPool::send(std::size_t slot, const Request& request) { loop_->send(slot, request); }
std::size_t ExecutorPool::add_holder() { return loop_->add_holder(); }
void ExecutorPool::exchange(std::size_t slot, std::size_t holder) { loop_->exchange(slot, holder); }
void ExecutorPool::release(std::size_t holder) { loop_->release(holder); }
void ExecutorPool::wake_on(int descriptor) { loop_->wake_on(descriptor); }
void ExecutorPool::set_patience(std::size_t slot, Duration patience) { loop_->set_patience(slot, patience); }
void ExecutorPool::shut_down() { loop_->shut_down(); }
const NodeHealth& ExecutorPool::nodes() const { return loop_->book(); }
bool ExecutorPool::is_ready(std::size_t slot) const { return loop_->is_ready(slot); }
bool ExecutorPool::has_executor(std::size_t slot) const { return loop_->has_executor(slot); }
std::size_t ExecutorPool::node_in(std::size_t slot) const { return loop_->node_in(slot); }
Duration ExecutorPool::round_trip(std::size_t slot) const { return loop_->round_trip(slot); }
Duration ExecutorPool::now() const { return loop_->now(); }

}  // namespace cordon
