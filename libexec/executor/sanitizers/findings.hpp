// Collects the sanitizer reports of one process, and turns them into facts about its cases and its end.
#pragma once

#include <array>
#include <filesystem>

#include "executor/launch/known_program.hpp"
#include "executor/sanitizers/report_scanner.hpp"

namespace cordon {

class SanitizerFindings {
 public:
  struct Scene {
    const KnownProgram& known;
    const Framework& framework;
    StackReader& stack_reader;
    std::filesystem::path directory;
    pid_t process;
    std::uint32_t latest_case;
    bool is_shared;    // by several cases
    bool was_exiting;  // `main` had returned, or `exit` was entered
  };

  void scan(Stream stream, std::string_view bytes, std::uint32_t case_index);
  // The report that ended the process, or came at its exit, goes into `end`. Each other one fails its case.
  void settle(const Scene& scene, CaseLog& log, ProcessEnded& end);

 private:
  std::vector<SanitizerReport> read_logs(const Scene& scene) const;

  std::array<ReportScanner, 2> scanners_;
  std::filesystem::file_time_type began_ = std::filesystem::file_time_type::clock::now();
};

}  // namespace cordon
