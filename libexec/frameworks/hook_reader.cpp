#include "frameworks/hook_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <utility>

#include "frameworks/capped_text.hpp"
#include "isolation/text.hpp"

namespace cordon {
namespace {

class HookReader final : public ReportReader {
 public:
  HookReader(const HookedFramework& framework, const Run& run, bool is_self_listing, CaseLog& log)
      : framework_(framework),
        log_(log),
        selected_(is_self_listing ? 0 : static_cast<std::uint32_t>(run.cases.size())),
        status_of_success_(framework.status_of_success(run)),
        is_self_listing_(is_self_listing),
        between_cases_{CappedText(run.supervision.output_limit), CappedText(run.supervision.output_limit)} {}

  void on_report(std::string_view bytes) override {
    while (const std::optional<HookEvent> event = take_hook_event(bytes)) obey(*event);
  }

  void on_output(Stream stream, std::string_view bytes) override {
    CappedText& held = between_cases_.at(static_cast<std::size_t>(stream));
    if (running_) running_->printed.append(bytes);
    if (!running_ || !running_->index) return held.append(bytes);
    log_.output(*running_->index, stream, held.take());
    if (stream == Stream::err) return log_.output(*running_->index, stream, bytes);
    const std::size_t size = recent_output_.append(bytes).size();
    const std::size_t settled = size - std::min(size, longest_banner);
    log_.output(*running_->index, stream, std::string_view(recent_output_).substr(0, settled));
    recent_output_.erase(0, settled);
  }

  // A test may handle any number of faults on purpose.
  [[nodiscard]] bool wants_caught_fault() const override {
    return framework_.handles_faults() && faults_ < most_faults;
  }
  void on_caught_fault(Failure&& fault) override {
    ++faults_;
    fault_ = std::move(fault);
  }

  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override {
    return has_run_ && open_runs_ == 0 && !running_ ? Progress::done : Progress::before_done;
  }

  void finish(std::string_view /*report_file*/, ProcessEnded& end) override {
    settle_recent_output();
    if (end.progress != Progress::done) find_stage(end);
    fail_behind_shared_setup(behind_setup_, end, log_);
    // The framework was told to abort at a failed check.
    if (has_just_failed_ && running_ && running_->index && end.was_aborted()) {
      log_.end_case(*running_->index, Outcome::failed, "");
      end.ending = Ending::dismissed;
      end.clean_status = false;
    }
    end.clean_status |= end.ending == Ending::exited && end.exit_status == status_of_success_;
    give_output_to(latest_.value_or(0));
    if (!is_self_listing_ || end.progress == Progress::done) return;
    for (auto& [ticket, name] : unlisted_) log_.add_case(std::move(name));
  }

 private:
  using Kind = hooks::Event::Kind;
  static constexpr std::uint32_t most_faults = 8;
  static constexpr std::size_t longest_banner = 1024;
  static constexpr std::size_t most_printed = std::size_t{1} << 15;

  struct Running {
    std::uint32_t ticket;                // what the hooks call it
    std::optional<std::uint32_t> index;  // none if the listing did not have it
    std::string unlisted_name;
    CappedText printed{most_printed};
    bool has_failed = false;
  };

  // The stack that is inside a case comes first, even if it is a child's.
  void find_stage(ProcessEnded& end) const {
    const auto in_case =
        std::ranges::find_if(end.stacks, [&](const Stack& one) { return framework_.stage_of(one) != Stage::unknown; });
    if (end.ending == Ending::timed_out && in_case != end.stacks.end() && in_case->in_other_process) {
      end.stage = framework_.stage_of(*in_case);
      std::rotate(end.stacks.begin(), in_case, in_case + 1);
    }
    if (stage_ != Stage::unknown) end.stage = stage_;
  }

  // The running case's output may end with a line that announces the next case.
  void settle_recent_output() {
    if (recent_output_.empty()) return;
    const std::string text = std::exchange(recent_output_, {});
    const std::size_t own = text.size() - framework_.next_case_banner(text).size();
    log_.output(*running_->index, Stream::out, std::string_view(text).substr(0, own));
    between_cases_[0].append(std::string_view(text).substr(own));
  }

  void obey(const HookEvent& event) {
    settle_recent_output();
    has_just_failed_ = event.kind == Kind::failed && event.cause == hooks::Cause::assertion;
    switch (event.kind) {
      case Kind::listed:
        if (event.index != hooks::no_case) unlisted_[event.index] = event.text;
        return;
      case Kind::run_began: ++open_runs_; return;
      case Kind::run_ended:
        --open_runs_;
        has_run_ = true;
        stage_ = Stage::unknown;
        if (latest_) give_output_to(*latest_);
        return;
      case Kind::started: return start(event.index);
      case Kind::entered_stage:
        stage_ = event.stage;
        faults_ = 0;
        return;
      case Kind::awaits_setup:
        if (event.index < selected_) behind_setup_.push_back(event.index);
        return;
      case Kind::failed: return fail(event);
      case Kind::skipped:
      case Kind::ended: return end(event);
    }
  }

  void give_output_to(std::uint32_t index) {
    log_.output(index, Stream::out, between_cases_[0].take());
    log_.output(index, Stream::err, between_cases_[1].take());
  }

  void start(std::uint32_t ticket) {
    behind_setup_.clear();
    if (running_ && running_->ticket == ticket) return;
    stage_ = Stage::unknown;
    Running& started = running_.emplace(Running{ticket});
    if (ticket < selected_) {
      started.index = ticket;
    } else if (const auto unlisted = unlisted_.extract(ticket)) {
      started.unlisted_name = unlisted.mapped();
      if (is_self_listing_) started.index = log_.add_case(unlisted.mapped());
    }
    if (!started.index) return;
    latest_ = started.index;
    log_.start_case(*latest_);
    give_output_to(*latest_);
  }

  std::string text_of(const HookEvent& event) {
    std::string text(trimmed(event.text));
    if (text.empty() && running_) text = framework_.message_in(CappedText(running_->printed).take());
    if (event.file.empty()) return text;
    if (event.cause >= hooks::Cause::crash) return fmt::format("{}, after {}:{}", text, event.file, event.line);
    return fmt::format("{}:{}: {}", event.file, event.line, text);
  }

  Failure failure_in(const HookEvent& event) {
    using enum Failure::Kind;
    // In the order of hooks::Cause.
    constexpr std::array kinds{assertion, exception, protocol, crash, crash, no_done};
    Failure failure{kinds.at(static_cast<std::size_t>(event.cause)), event.stage, text_of(event)};
    if (event.cause == hooks::Cause::exception) log_.last_throw().explain(failure);
    if (event.cause == hooks::Cause::timeout) failure.fault = {Fault::Kind::hang};
    if (event.cause < hooks::Cause::crash || !fault_) return failure;
    failure.stacks = fault_->stacks;
    // The framework's timer may run out while the stacks of a crash are taken.
    if (fault_->fault.kind == Fault::Kind::signal) {
      failure.fault = fault_->fault;
      failure.text = fault_->text + "\n" + failure.text;
    }
    return failure;
  }

  void fail(const HookEvent& event) {
    Failure failure = failure_in(event);
    if (running_ && (event.index == running_->ticket || event.index == hooks::no_case)) {
      running_->has_failed = true;
      if (running_->index) return log_.fail(*running_->index, std::move(failure));
      failure.kind = Failure::Kind::protocol;
      failure.text =
          fmt::format("a case that the program did not list, {}, failed:\n{}", running_->unlisted_name, failure.text);
    }
    log_.fail(event.index < selected_ ? event.index : latest_.value_or(0), std::move(failure));
  }

  void end(const HookEvent& event) {
    start(event.index);
    const bool is_skipped = event.kind == Kind::skipped && !running_->has_failed;
    const Outcome outcome = is_skipped ? Outcome::skipped : running_->has_failed ? Outcome::failed : Outcome::passed;
    if (running_->index) log_.end_case(*running_->index, outcome, is_skipped ? text_of(event) : "");
    running_.reset();
    fault_.reset();
    stage_ = Stage::unknown;
  }

  const HookedFramework& framework_;
  CaseLog& log_;
  std::uint32_t selected_;
  int status_of_success_;
  bool is_self_listing_;
  std::array<CappedText, 2> between_cases_;
  std::string recent_output_;                      // of the running case
  std::map<std::uint32_t, std::string> unlisted_;  // by ticket: offered, and yet to start
  std::vector<std::uint32_t> behind_setup_;        // the cases of a group whose set-up is running
  std::optional<Running> running_;
  std::optional<std::uint32_t> latest_;
  Stage stage_ = Stage::unknown;
  std::optional<Failure> fault_;  // the latest that the executor saw, which the program may have expected
  std::uint32_t faults_ = 0;
  bool has_just_failed_ = false;
  int open_runs_ = 0;
  bool has_run_ = false;
};

}  // namespace

std::optional<HookEvent> take_hook_event(std::string_view& report) {
  hooks::Event head{};
  if (report.size() < sizeof head) return std::nullopt;
  std::memcpy(&head, report.data(), sizeof head);
  const std::string_view rest = report.substr(sizeof head);
  const std::size_t size = std::size_t{head.file_size} + head.text_size;
  // The test can write anywhere in the journal.
  if (size > rest.size() || head.cause > hooks::Cause::early_exit || head.stage > Stage::teardown) return std::nullopt;
  report = rest.substr(size);
  return HookEvent{head, rest.substr(0, head.file_size), rest.substr(head.file_size, head.text_size)};
}

std::unique_ptr<ReportReader> read_hook_events(const HookedFramework& framework, const Run& run, bool is_self_listing,
                                               CaseLog& log) {
  return std::make_unique<HookReader>(framework, run, is_self_listing, log);
}

}  // namespace cordon
