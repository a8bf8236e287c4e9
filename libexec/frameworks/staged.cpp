// The adapter for cordon's own staged tests, which take typed orders and report typed steps.
#include <algorithm>
#include <numeric>
#include <random>
#include <unordered_map>

#include "frameworks/one_case.hpp"
#include "frameworks/plain.hpp"
#include "protocol/client_messages.hpp"
#include "protocol/codec.hpp"
#include "protocol/overloaded.hpp"

namespace cordon {
namespace {

// The places of the run's cases, in the order in which they run.
std::vector<std::uint32_t> running_order(const Run& run) {
  std::vector<std::uint32_t> places(run.cases.size());
  std::iota(places.begin(), places.end(), 0);
  if (run.shuffle_seed != 0) std::shuffle(places.begin(), places.end(), std::mt19937(run.shuffle_seed));
  return places;
}

Command command_to_obey(const Subject& subject, const std::vector<Order>& orders) {
  Command command{subject.program.arguments};
  command.arguments.push_back(std::string(orders_flag) + subject.input_path);
  command.arguments.push_back(std::string(steps_flag) + subject.report_path);
  for (const Order& order : orders) encode(order, command.input);
  encode(Order(order::Quit{}), command.input);
  return command;
}

std::optional<std::vector<ListedCase>> cases_in(std::string_view report) {
  std::vector<ListedCase> cases;
  std::unordered_map<std::string, std::uint32_t> namesakes;
  Decoder<Step> steps;
  steps.feed(report);
  try {
    while (auto step = steps.next()) {
      if (std::holds_alternative<Done>(*step)) return cases;
      auto* const listed = std::get_if<ListedCase>(&*step);
      if (listed == nullptr) break;
      listed->id.match = namesakes[listed->id.name]++;
      cases.push_back(std::move(*listed));
    }
  } catch (const ProtocolError&) {
    // Treated like an incomplete listing.
  }
  return std::nullopt;
}

class StepReader final : public ReportReader {
 public:
  StepReader(const Run& run, CaseLog& log) : places_(running_order(run)), log_(log), current_(places_.front()) {}

  void on_report(std::string_view bytes) override {
    if (is_garbled_) return;
    steps_.feed(bytes);
    try {
      while (auto step = steps_.next()) take(std::move(*step));
    } catch (const ProtocolError& error) {
      is_garbled_ = true;
      log_.fail(current_, {Failure::Kind::protocol, Stage::unknown, std::string("it reported ") + error.what()});
    }
  }

  void on_output(Stream stream, std::string_view bytes) override { log_.output(current_, stream, bytes); }

  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override {
    return is_done_ ? Progress::done : Progress::before_done;
  }

  void finish(std::string_view /*report_file*/, ProcessEnded& end) override {
    if (!entered_) return;
    end.stage = entered_->stage;
    const Duration time = std::chrono::steady_clock::now().time_since_epoch() - entered_->monotonic_time;
    log_.end_stage(current_, {entered_->stage, StageResult::Response::cut_short, std::min(time, end.duration)});
  }

 private:
  void take(Step step) {
    std::visit(Overloaded{
                   [&](step::BeginCase& begin) {
                     if (begin.index >= places_.size()) throw ProtocolError("a case that was not asked for");
                     log_.start_case(current_ = places_[begin.index]);
                   },
                   [&](step::EnterStage& stage) { entered_ = stage; },
                   [&](Failure& failure) {
                     if (failure.kind == Failure::Kind::exception) log_.last_throw().explain(failure);
                     log_.fail(current_, std::move(failure));
                   },
                   [&](StageResult& result) {
                     entered_.reset();
                     log_.end_stage(current_, result);
                   },
                   [&](step::EndCase& end) { log_.end_case(current_, end.outcome, std::move(end.skip_reason)); },
                   [&](Done&) { is_done_ = true; },
                   [](ListedCase&) { throw ProtocolError("a listing that was not asked for"); },
               },
               step);
  }

  std::vector<std::uint32_t> places_;
  CaseLog& log_;
  Decoder<Step> steps_;
  std::uint32_t current_;
  std::optional<step::EnterStage> entered_;
  bool is_done_ = false;
  bool is_garbled_ = false;
};

class Staged final : public Framework {
 public:
  [[nodiscard]] bool recognises(const Program& /*program*/, const ProgramImage& image) const override {
    return image.links_symbol("6cordon6client9run_cases") || image.links_symbol("6cordon6client6detail3add");
  }

  [[nodiscard]] Listing list(const Subject& subject, const TryProgram& try_program) const override {
    constexpr int usage_status = 2;
    Trial trial = try_program(command_to_obey(subject, {order::ListCases{}}));
    if (auto cases = cases_in(trial.report)) return {Recognised::Result::listed, "", "", std::move(*cases)};
    if (trial.exited && trial.exit_status == usage_status && !subject.program.arguments.empty()) {
      return {Recognised::Result::refused, "", trial.err.erase(trial.err.find_last_not_of('\n') + 1)};
    }
    return trial.exited ? as_written("its main did not list its staged cases") : Listing{Recognised::Result::broken};
  }

  [[nodiscard]] Command select(const Subject& subject, const Run& run) const override {
    if (run.dialect == one_case_dialect) return {subject.program.arguments};
    std::vector<Order> orders;
    for (const std::uint32_t place : running_order(run)) {
      orders.emplace_back(order::RunCase{run.cases[place].name, run.cases[place].match});
    }
    Command command = command_to_obey(subject, orders);
    command.streams_report = true;
    command.why_no_fork_at_case = {};
    return command;
  }

  [[nodiscard]] Command describe(const Subject& subject, const Describe& request) const override {
    Command command{subject.program.arguments};
    if (request.run.dialect == one_case_dialect) return command;
    std::erase_if(command.arguments,
                  [](const std::string& word) { return word.starts_with("--case=") || word.starts_with("--tag="); });
    command.arguments.push_back("--case=" + request.run.cases.front().name);
    if (request.purpose == Describe::Purpose::stop_at_throw) command.breakpoints = {"__cxa_throw"};
    if (request.purpose == Describe::Purpose::stop_at_failure)
      command.breakpoints = {"cordon::client::detail::fail_check"};
    return command;
  }

  [[nodiscard]] std::unique_ptr<ReportReader> read(const Subject& /*subject*/, const Run& run,
                                                   CaseLog& log) const override {
    return run.dialect == one_case_dialect ? read_plain_program(log) : std::make_unique<StepReader>(run, log);
  }

  [[nodiscard]] bool wants_preload(const Run& run) const override { return run.dialect != one_case_dialect; }
};

}  // namespace

const Framework& cordon_adapter() { return adapter_instance<Staged>(); }

}  // namespace cordon
