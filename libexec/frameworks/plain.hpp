// A program that is one case, and says nothing but its exit status.
#pragma once

#include <memory>

#include "frameworks/framework.hpp"

namespace cordon {

// For a process that has no report, such as a set-up command. Its output is added to that of one case.
class OutputOnlyReader final : public ReportReader {
 public:
  OutputOnlyReader(CaseLog& log, std::uint32_t index) : log_(log), index_(index) {}

  void on_output(Stream stream, std::string_view bytes) override { log_.output(index_, stream, bytes); }
  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override { return Progress::no_report; }
  void finish(std::string_view /*report_file*/, ProcessEnded& /*end*/) override {}

 private:
  CaseLog& log_;
  std::uint32_t index_;
};

std::unique_ptr<ReportReader> read_plain_program(CaseLog& log);

}  // namespace cordon
