// Follows what one test process writes: passes it to the framework's reader, and notes how the process began to end.
#pragma once

#include <functional>

#include "executor/capture/case_recorder.hpp"
#include "executor/capture/channels.hpp"
#include "executor/sanitizers/findings.hpp"

namespace cordon {

class Transcript {
 public:
  Transcript(Channels& channels, const ControllerLink& link, ReportReader& reader, CaseRecorder& recorder)
      : channels_(channels), link_(link), reader_(reader), recorder_(recorder) {}

  // Reads what has been written so far. Returns how many bytes.
  std::size_t catch_up();
  void take(const Arrival& arrival);
  void note_saved_throw(std::uint32_t number, std::shared_ptr<SavedStack> stack) {
    recorder_.note_saved_throw(number, std::move(stack));
  }
  // `copy` sees each arrival too, until it is replaced.
  void copy_to(OnArrival copy) { copy_ = std::move(copy); }

  [[nodiscard]] Progress progress() const;
  [[nodiscard]] bool wants_exit_stack() const {
    return progress() == Progress::before_done || reader_.distrusts_done();
  }
  [[nodiscard]] ReportReader& reader() { return reader_; }
  [[nodiscard]] const CaseRecorder& recorder() const { return recorder_; }
  [[nodiscard]] bool exit_entered() const { return progress_at_exit_.has_value(); }
  [[nodiscard]] SanitizerStop sanitizer() const { return sanitizer_; }
  [[nodiscard]] SanitizerFindings& sanitizer_findings() { return sanitizer_findings_; }
  [[nodiscard]] bool is_exiting() const { return exit_entered() || channels_.journal().state.main_returned != 0; }
  [[nodiscard]] bool garbled() const { return garbled_; }

 private:
  Channels& channels_;
  const ControllerLink& link_;
  ReportReader& reader_;
  CaseRecorder& recorder_;
  OnArrival copy_;
  std::optional<Progress> progress_at_exit_;
  SanitizerStop sanitizer_ = SanitizerStop::none;
  SanitizerFindings sanitizer_findings_;
  bool garbled_ = false;
};

}  // namespace cordon
