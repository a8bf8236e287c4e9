#include "report/console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "base/github_commands.hpp"
#include "base/text.hpp"
#include "report/output.hpp"
#include "report/run_summary.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;

constexpr Duration slow_after = 1min;
constexpr Duration reminder_interval = 1min;
constexpr std::size_t longest_live_line = 4096;
// One crash or Ctrl-C can leave thousands of cases unstarted; only this many of each status are named.
constexpr std::size_t unstarted_shown = 10;
constexpr std::string_view erase_line = "\r\x1b[K";

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::size_t columns_of(int terminal) {
  constexpr std::size_t usual = 80;
  winsize size{};
  return ioctl(terminal, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : usual;
}

// A bar that is drawn and erased below the lines that scroll by. Nothing reaches the descriptor before draw().
class Screen {
 public:
  explicit Screen(int descriptor) : output_(descriptor) {}
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen() { draw({}); }

  void print(std::string_view lines) {
    lines_ += lines;
    if (lines_.size() >= Output::buffer_bytes) draw(bar_);
  }

  void draw(std::string bar) {
    if (lines_.empty() && bar == bar_) return;
    if (!bar_.empty()) output_.write(erase_line);
    lines_ += bar;
    output_.write(on_github_actions() ? without_commands(lines_, text_escapes) : lines_);
    output_.flush();
    lines_.clear();
    bar_ = std::move(bar);
  }

 private:
  Output output_;
  std::string lines_;
  std::string bar_;
};

struct Slot {
  bool busy = false;
  bool slow = false;
  std::string suite;
  std::string name;
  Duration since{};
  std::size_t earlier_cases = 0;               // cases before this one in its process, whose verdicts come at its end
  std::array<std::string, 2> unfinished_line;  // by Stream
};

class Console : public Observer {
 public:
  Console(int descriptor, const ReportOptions& options)
      : descriptor_(descriptor),
        interactive_(isatty(descriptor) != 0 && environment("TERM") != "dumb"),
        quiet_(options.quiet),
        slowest_(options.slowest),
        screen_(descriptor) {
    std::error_code folder_removed;
    style_ = {interactive_ && environment("NO_COLOR").empty(), options.verbose,
              std::filesystem::current_path(folder_removed)};
    style_.commands = options.commands;
  }

  void observe(const Event& event, Duration now) override {
    now_ = now;
    std::visit([this](const auto& happened) { on(happened); }, event);
  }

 private:
  void on(const event::RunStarted& started) {
    slots_.resize(started.slots);
    unlisted_ = started.entries;
  }

  void on(const event::CasesFound& found) {
    total_ += found.count;
    unlisted_ -= std::min<std::size_t>(unlisted_, 1);
  }

  void on(const event::CaseStarted& started) {
    Slot& slot = slot_at(started.slot);
    const std::size_t earlier_cases = slot.busy ? slot.earlier_cases + 1 : 0;
    release(slot);
    slot = {true, false, std::string(started.suite), std::string(started.name), now_, earlier_cases};
  }

  void on(const event::SlotIdle& idle) { release(slot_at(idle.slot)); }

  void on(const event::CaseOutput& output) {
    Slot& slot = slot_at(output.slot);
    std::string& unfinished = slot.unfinished_line.at(static_cast<std::size_t>(output.stream));
    unfinished += output.bytes;
    std::string_view rest = unfinished;
    for (;;) {
      const std::size_t end = rest.substr(0, longest_live_line + 1).find('\n');
      if (end == std::string_view::npos && rest.size() <= longest_live_line) break;
      const std::string_view line =
          end == std::string_view::npos ? whole_characters(rest, longest_live_line) : rest.substr(0, end + 1);
      print_live(slot, line);
      rest.remove_prefix(line.size());
    }
    unfinished.erase(0, unfinished.size() - rest.size());
  }

  void on(const event::CaseFinished& finished) {
    const CaseResult& result = finished.result;
    for (Slot& slot : slots_) {
      if (slot.name == result.name && slot.suite == finished.suite) release(slot);
    }
    const Status status = result.status();
    counts_.add(status);
    if (result.attempt().launch.route != Route::none && !finished.is_restored) ++ran_;
    if (result.is_left_out() || (quiet_ && !is_bad(status) && !result.flaky)) return;
    if (!style_.verbose) {
      if ((interactive_ || finished.is_restored) && !deserves_attention(result)) return;
      const bool is_unstarted = status == Status::blocked || status == Status::filtered || status == Status::not_run;
      if (is_unstarted && counts_[status] > unstarted_shown) return unnamed_.add(status);
    }
    buckets_shown_.buckets = finished.buckets;
    screen_.print(case_text(finished.suite, result, style_, buckets_shown_));
  }

  void on(const event::Settled& /*settled*/) {}
  void on(const event::ExecutorStarted& /*started*/) {}
  void on(const event::ExecutorStopped& /*stopped*/) {}

  void on(const event::Notice& notice) {
    if (notices_.emplace(notice.text).second) screen_.print(fmt::format("note: {}\n", printable(notice.text)));
  }

  void on(const event::Tick& /*tick*/) {
    if (!quiet_) announce_slow_cases();
    if (!quiet_ && !interactive_ && now_ >= next_reminder_) {
      screen_.print(fmt::format("{} of {} done after {}; running: {}\n", grouped(done()), grouped(expected()),
                                readable(now_), running_cases()));
      next_reminder_ = now_ + reminder_interval;
    }
    screen_.draw(interactive_ ? progress_bar() : "");
  }

  void on(const event::Suspending& /*suspending*/) { screen_.draw({}); }

  void on(const event::RunFinished& finished) {
    for (Slot& slot : slots_) release(slot);
    for (const std::string& notice : finished.result.notices) on(event::Notice{notice});
    if (unnamed_.total() > 0) screen_.print(fmt::format("Not named above: {}.\n", counts_text(unnamed_)));
    screen_.print(slowest_text(finished.result, slowest_));
    screen_.print(run_summary(finished.result, style_));
    screen_.draw({});
  }

  Slot& slot_at(std::size_t index) {
    if (index >= slots_.size()) slots_.resize(index + 1);
    return slots_[index];
  }

  void release(Slot& slot) {
    for (std::string& line : slot.unfinished_line) {
      if (!line.empty()) print_live(slot, line);
      line.clear();
    }
    slot.busy = false;
  }

  void print_live(const Slot& slot, std::string_view line) {
    screen_.print(fmt::format("{} | {}\n", printable(slot.name), printable_block(first_line(line))));
  }

  void announce_slow_cases() {
    for (Slot& slot : slots_) {
      if (!slot.busy || slot.slow || now_ - slot.since < slow_after) continue;
      slot.slow = true;
      if (!slow_cases_.emplace(slot.suite, slot.name).second) continue;
      screen_.print(fmt::format("{:10}  {}  {}   still running after {}\n", "SLOW", printable(slot.suite),
                                printable(slot.name), readable(now_ - slot.since)));
    }
  }

  // The oldest first, since that is the one to worry about.
  [[nodiscard]] std::string running_cases() const {
    std::vector<const Slot*> busy;
    for (const Slot& slot : slots_) {
      if (slot.busy) busy.push_back(&slot);
    }
    std::ranges::stable_sort(busy, {}, &Slot::since);
    std::string text;
    for (const Slot* slot : busy) {
      text += (text.empty() ? "" : ", ") + printable(slot->name);
      if (now_ - slot->since >= 1s)
        text += fmt::format(" ({})", readable(std::chrono::floor<std::chrono::seconds>(now_ - slot->since)));
    }
    return text.empty() ? "nothing" : text;
  }

  [[nodiscard]] std::size_t expected() const { return total_ + unlisted_; }

  [[nodiscard]] std::size_t done() const {
    std::size_t count = counts_.total();
    for (const Slot& slot : slots_) count += slot.busy ? slot.earlier_cases : 0;
    return std::min(count, expected());
  }

  // Assumes that the cases to come take as long as those that ran.
  [[nodiscard]] std::string time_left() const {
    const std::size_t ran = ran_ + done() - counts_.total();
    if (ran == 0 || done() >= expected()) return {};
    const double ratio = static_cast<double>(expected() - done()) / static_cast<double>(ran);
    const auto left = std::chrono::ceil<std::chrono::seconds>(now_ * ratio);
    return fmt::format("  {} left", left < 1min ? fmt::format("{} s", left.count()) : readable(left));
  }

  [[nodiscard]] std::string progress_bar() const {
    // A line that fills the last column wraps on some terminals.
    const std::size_t columns = columns_of(descriptor_) - 1;
    const std::size_t cells = std::clamp<std::size_t>(columns / 7, 3, 24);
    const std::size_t filled = expected() == 0 ? 0 : cells * done() / expected();
    std::string bar =
        fmt::format("[{:{}}] {}/{}", std::string(filled, '='), cells, grouped(done()), grouped(expected()));
    for (const Status status : {Status::failed, Status::unresolved, Status::blocked}) {
      if (counts_[status] > 0) bar += fmt::format(", {} {}", grouped(counts_[status]), name_of(status));
    }
    bar += time_left();
    const bool running = std::ranges::any_of(slots_, &Slot::busy);
    return fitted(running ? bar + "  " + running_cases() : bar, columns);
  }

  int descriptor_;
  bool interactive_;
  bool quiet_;
  std::size_t slowest_;
  TextStyle style_;
  Screen screen_;
  Duration now_{};
  Duration next_reminder_ = reminder_interval;
  std::vector<Slot> slots_;
  std::size_t total_ = 0;
  std::size_t unlisted_ = 0;  // entries that have not been listed yet; each counts as one case
  std::size_t ran_ = 0;
  Counts counts_;
  Counts unnamed_;
  BucketsShown buckets_shown_;
  std::set<std::string> notices_;
  std::set<std::pair<std::string, std::string>> slow_cases_;
};

}  // namespace

std::unique_ptr<Observer> make_console(int descriptor, const ReportOptions& options) {
  return std::make_unique<Console>(descriptor, options);
}

}  // namespace cordon
