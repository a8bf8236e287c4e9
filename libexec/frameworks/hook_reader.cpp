#include "frameworks/hook_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <utility>

#include "frameworks/capped_text.hpp"

namespace cordon {
namespace {

class HookReader final : public ReportReader {
 public:
  HookReader(const HookedFramework& framework, const Run& run, bool is_self_listing, CaseLog& log)
      : framework_(framework),
        log_(log),
        selected_(is_self_listing ? 0 : static_cast<std::uint32_t>(run.cases.size())),
        is_self_listing_(is_self_listing),
        between_cases_{CappedText(run.supervision.output_limit), CappedText(run.supervision.output_limit)} {}

  void on_report(std::string_view bytes) override {
    while (const std::optional<HookEvent> event = take_hook_event(bytes)) obey(*event);
  }

  void on_output(Stream stream, std::string_view bytes) override {
    if (running_ && stream == Stream::out) running_->printed.append(bytes);
    if (running_ && running_->index) return log_.output(*running_->index, stream, bytes);
    between_cases_.at(static_cast<std::size_t>(stream)).append(bytes);
  }

  // A test may handle any number of faults on purpose.
  [[nodiscard]] bool wants_caught_fault() const override { return running_ && running_->faults < most_faults; }
  void on_caught_fault(Failure&& fault) override {
    ++running_->faults;
    running_->fault = std::move(fault);
  }

  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override {
    return has_run_ && open_runs_ == 0 && !running_ ? Progress::done : Progress::before_done;
  }

  void finish(std::string_view /*report_file*/, ProcessEnded& end) override {
    if (end.progress != Progress::done && stage_ != Stage::unknown) end.stage = stage_;
    give_output_to(latest_.value_or(0));
    if (!is_self_listing_ || end.progress == Progress::done) return;
    for (auto& [ticket, name] : unlisted_) log_.add_case(std::move(name));
  }

 private:
  using Kind = hooks::Event::Kind;
  static constexpr std::uint32_t most_faults = 8;
  static constexpr std::size_t most_printed = std::size_t{1} << 15;

  struct Running {
    std::uint32_t ticket;                // what the hooks call it
    std::optional<std::uint32_t> index;  // none if the listing did not have it
    std::string unlisted_name;
    CappedText printed{most_printed};
    std::optional<Failure> fault;
    std::uint32_t faults = 0;
    bool has_failed = false;
  };

  void obey(const HookEvent& event) {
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
      case Kind::entered_stage: stage_ = event.stage; return;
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
    std::string text(event.text);
    if (text.empty() && running_) text = framework_.message_in(CappedText(running_->printed).take());
    return event.file.empty() ? text : fmt::format("{}:{}: {}", event.file, event.line, text);
  }

  Failure failure_in(const HookEvent& event) {
    using enum Failure::Kind;
    // In the order of hooks::Cause.
    constexpr std::array kinds{assertion, exception, protocol, crash, crash, no_done};
    Failure failure{kinds.at(static_cast<std::size_t>(event.cause)), event.stage, text_of(event)};
    if (event.cause == hooks::Cause::exception) log_.last_throw().explain(failure);
    if (event.cause >= hooks::Cause::crash && running_ && running_->fault) {
      Failure seen = *std::exchange(running_->fault, std::nullopt);
      failure.stacks = std::move(seen.stacks);
      failure.fault = seen.fault;
      if (event.cause == hooks::Cause::crash) failure.text = seen.text + "\n" + failure.text;
    }
    if (event.cause == hooks::Cause::timeout) failure.fault = {Fault::Kind::hang};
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
    stage_ = Stage::unknown;
  }

  const HookedFramework& framework_;
  CaseLog& log_;
  std::uint32_t selected_;
  bool is_self_listing_;
  std::array<CappedText, 2> between_cases_;
  std::map<std::uint32_t, std::string> unlisted_;  // by ticket: offered, and yet to start
  std::optional<Running> running_;
  std::optional<std::uint32_t> latest_;
  Stage stage_ = Stage::unknown;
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
