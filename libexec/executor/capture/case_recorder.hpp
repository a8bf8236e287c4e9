// Turns a reader's findings into messages for the controller: timed, and capped in size.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "executor/capture/full_output.hpp"
#include "executor/session/slot.hpp"
#include "frameworks/capped_text.hpp"
#include "frameworks/framework.hpp"

namespace cordon {

class CaseRecorder final : public CaseLog {
 public:
  CaseRecorder(Slot& slot, const Supervision& supervision, std::size_t cases);

  // Sets the time of the events that the reader is about to read.
  void set_time(Duration time) { time_ = time; }
  void set_usage(Usage usage) { usage_ = usage; }
  [[nodiscard]] bool shares_process() const { return cases_asked_ > 1; }
  // When a case last started or ended.
  [[nodiscard]] Duration last_step() const { return last_step_; }
  // The case that started last, or else the first.
  [[nodiscard]] std::uint32_t latest_case() const { return latest_case_; }
  // The requested case that started last.
  [[nodiscard]] std::uint32_t current_case() const { return current_case_; }
  // Sees all output as it comes, before a reader holds any back: for --live, patterns and kept files.
  void note_output(Stream stream, std::string_view bytes);
  // When the output first matched Supervision::after_match.
  [[nodiscard]] std::optional<Duration> matched_at() const { return matched_at_; }
  std::vector<std::uint32_t> matched_patterns() { return search_ ? search_->finish() : std::vector<std::uint32_t>(); }
  [[nodiscard]] std::string why_files_cut() const { return kept_ ? kept_->why_cut() : ""; }
  [[nodiscard]] std::string kept_folder() const { return kept_ ? kept_->folder().string() : ""; }
  // Keeps a journal record of a throw. It is decoded only if a reader asks for it.
  void note_throw(std::string_view record) { last_throw_ = record; }
  // Keeps the stack of a throw that may turn out to be unexpected.
  void note_saved_throw(std::uint32_t number, std::shared_ptr<SavedStack> stack);
  // Sends the output that is still held.
  void finish();

  std::uint32_t add_case(std::string name) override;
  void start_case(std::uint32_t index) override;
  void fail(std::uint32_t index, Failure failure) override;
  void end_case(std::uint32_t index, Outcome outcome, std::string skip_reason) override;
  void end_stage(std::uint32_t index, StageResult result) override;
  void record_property(std::uint32_t index, Property&& property) override;
  void output(std::uint32_t index, Stream stream, std::string_view bytes) override;
  Throw last_throw() override;

 private:
  struct CaseState {
    Duration started{};
    Duration duration{};
    Duration cpu_before{};
    Usage usage;
    std::size_t failure_bytes = 0;
    std::size_t property_bytes = 0;
  };
  struct HeldOutput {
    CappedText text;
    std::uint32_t index = 0;
  };

  void send_held(Stream stream);

  ControllerLink& link_;
  StackReader& stack_reader_;
  const Supervision& supervision_;
  std::vector<CaseState> cases_;
  std::size_t cases_asked_;
  std::uint32_t current_case_ = 0;
  std::array<HeldOutput, 2> held_;
  std::string last_throw_;
  std::map<std::uint32_t, std::shared_ptr<SavedStack>> saved_throws_;  // by number
  Duration time_;
  Usage usage_;
  Duration last_step_;
  std::uint32_t latest_case_ = 0;
  std::optional<PatternSearch> search_;
  std::optional<Duration> matched_at_;
  std::optional<KeptFiles> kept_;
};

}  // namespace cordon
