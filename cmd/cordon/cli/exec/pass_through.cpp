#include "cli/exec/pass_through.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <map>

#include "base/text.hpp"
#include "report/backlog.hpp"
#include "report/run_summary.hpp"

namespace cordon {
namespace {

// The command has said so itself, by an exit status that cordon passes on.
bool is_told_by_exit_status(const CaseResult& result) {
  const Attempt& attempt = result.attempt();
  return attempt.verdict.cause == Cause::exit_code && attempt.stacks.empty() && attempt.leaked.empty() &&
         result.notes.empty();
}

// A runner may match patterns against both streams, so cordon says nothing that it need not.
class PassThrough final : public Observer {
 public:
  PassThrough(bool verbose, std::size_t& processes)
      : style_{.verbose = verbose, .folder = std::filesystem::current_path()},
        processes_(processes),
        needs_summary_(verbose) {}

  void observe(const Event& event, Duration /*now*/) override {
    std::visit([this](const auto& happened) { on(happened); }, event);
  }

 private:
  void on(const auto& /*other*/) {}

  void on(const event::CaseStarted& started) {
    if (process_in_.try_emplace(started.slot, processes_).second) ++processes_;
  }

  void on(const event::SlotIdle& idle) { process_in_.erase(idle.slot); }

  void on(const event::CaseOutput& output) {
    if (process_in_.at(output.slot) > 0) return write_as_comments(output.bytes);
    write(output.stream == Stream::out ? STDOUT_FILENO : STDERR_FILENO, output.bytes);
  }

  void on(const event::CaseFinished& finished) {
    const CaseResult& result = finished.result;
    const bool is_news =
        deserves_attention(result) && result.status() != Status::blocked && !is_told_by_exit_status(result);
    needs_summary_ |= result.status() == Status::blocked || (is_news && result.status() == Status::unresolved);
    if (!is_news && !style_.verbose) return;
    buckets_shown_.buckets = finished.buckets;
    say(case_text(finished.suite, result, style_, buckets_shown_));
  }

  void on(const event::Notice& notice) { say(fmt::format("note: {}\n", printable(notice.text))); }

  void on(const event::RunFinished& finished) {
    const RunResult& run = finished.result;
    if (needs_summary_ || run.broken || exit_status(run) > 1) say(run_summary(run, style_));
  }

  // A later process would begin a second TAP plan, and its reader may have joined the two streams.
  void write_as_comments(std::string_view bytes) {
    std::string text = is_in_line_ && !is_in_comment_ ? "\n" : "";
    for (const char byte : bytes) {
      text.append(is_in_comment_ ? "" : "# ") += byte;
      is_in_comment_ = byte != '\n';
    }
    write(STDERR_FILENO, text);
  }

  void say(const std::string& lines) {
    write(STDERR_FILENO, is_in_line_ ? "\n" + lines : lines);
    is_in_comment_ = false;
  }

  void write(int descriptor, std::string_view bytes) {
    // Without cordon, SIGPIPE would end the command.
    if (write_or_defer(descriptor, bytes) == EPIPE && descriptor == STDOUT_FILENO) std::raise(SIGTERM);
    is_in_line_ = !bytes.ends_with('\n');
  }

  TextStyle style_;
  std::size_t& processes_;
  std::map<std::size_t, std::size_t> process_in_;  // by slot: its number, from 0
  BucketsShown buckets_shown_;
  bool needs_summary_;
  bool is_in_line_ = false;
  bool is_in_comment_ = false;
};

}  // namespace

std::unique_ptr<Observer> make_pass_through(bool verbose, std::size_t& processes) {
  return std::make_unique<PassThrough>(verbose, processes);
}

}  // namespace cordon
