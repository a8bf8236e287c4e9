// The readers of Catch2's two reports, and what they share.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "frameworks/framework.hpp"

namespace cordon::catch2 {

// For one case: `--reporter console --durations yes`, which leaves the case's output alone but marks no start.
std::unique_ptr<ReportReader> read_console(const Run& run, CaseLog& log, bool preloaded);
// For several: `--reporter xml`, which holds what a case writes to cout and cerr until it ends.
std::unique_ptr<ReportReader> read_xml(const Run& run, CaseLog& log, bool preloaded);

// Catch2 3 exits so when it skipped every case that it ran.
inline constexpr int all_skipped_status = 4;

// A case's failures, held until its end shows whether they were expected.
class HeldFailures {
 public:
  [[nodiscard]] bool empty() const { return failures_.empty(); }

  void add(Failure::Kind kind, std::string text, const Throw& thrown = {}) {
    if (size_ > most_bytes) return;
    size_ += text.size() + 1;
    thrown.explain(failures_.emplace_back(Failure{kind, Stage::unknown, std::move(text)}));
  }

  void add_unexpected_pass() { add(Failure::Kind::unexpected_pass, "it passed, but is tagged [!shouldfail]"); }

  void report(CaseLog& log, std::uint32_t index) {
    for (Failure& failure : failures_) log.fail(index, std::move(failure));
    *this = {};
  }

  void print_as_expected(CaseLog& log, std::uint32_t index) {
    for (const Failure& failure : failures_) log.output(index, Stream::out, failure.text + "\n");
    *this = {};
  }

 private:
  static constexpr std::size_t most_bytes = std::size_t{1} << 20;  // more than the log keeps
  std::vector<Failure> failures_;
  std::size_t size_ = 0;
};

}  // namespace cordon::catch2
