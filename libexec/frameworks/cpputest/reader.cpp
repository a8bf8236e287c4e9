#include "frameworks/cpputest/reader.hpp"

#include <re2/re2.h>

#include <optional>
#include <set>
#include <unordered_map>

#include "frameworks/capped_text.hpp"
#include "frameworks/line_splitter.hpp"
#include "isolation/text.hpp"

namespace cordon::cpputest {
namespace {

// A case's name is printed with no newline, then come its output and its failures, and then " - 3 ms". A case could
// print that too, so it has ended only once the next name or the totals follow.
class VerboseReader final : public ReportReader {
 public:
  VerboseReader(const Run& run, CaseLog& log) : log_(log) {
    for (std::uint32_t index = 0; index < run.cases.size(); ++index) indexes_[run.cases[index].name] = index;
  }

  void on_output(Stream stream, std::string_view bytes) override {
    if (stream == Stream::err) return log_.output(latest_, stream, bytes);
    lines_.feed(bytes, [this](std::string_view line) { take_line(line); });
    if (expects_name()) take_name(lines_.partial());
  }

  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override {
    return is_done_ ? Progress::done : Progress::before_done;
  }
  [[nodiscard]] bool distrusts_done() const override { return true; }

  void finish(std::string_view /*report_file*/, ProcessEnded& /*end*/) override {
    lines_.flush([this](std::string_view line) { take_line(line); });
    report_failures();
  }

 private:
  static constexpr std::size_t most_failure_bytes = std::size_t{1} << 16;

  struct Running {
    std::optional<std::uint32_t> index;  // none for a case that was not asked for
    bool is_ignored = false;
    bool seems_over = false;
    std::optional<CappedText> failures;  // its output from the first failure on
  };

  [[nodiscard]] bool expects_name() const { return !running_ || running_->seems_over; }

  void take_name(std::string_view line) {
    static const RE2 pattern(R"(^(.*?(IGNORE_)?TEST\(([^ ,]+), ([^ )]+)\)))", RE2::Latin1);
    re2::StringPiece taken;
    std::string ignored;
    std::string group;
    std::string name;
    if (holds(line, " Failure in ") ||
        !RE2::PartialMatch({line.data(), line.size()}, pattern, &taken, &ignored, &group, &name))
      return;
    end_case();
    is_done_ = false;
    name_size_ = taken.size();
    running_ = Running{.is_ignored = !ignored.empty()};
    const auto found = indexes_.find(group + "." + name);
    if (found == indexes_.end()) return;
    running_->index = latest_ = found->second;
    log_.start_case(latest_);
  }

  void take_line(std::string_view line) {
    static const RE2 time(R"((.*) - \d+ ms\r?\n)", RE2::Latin1);
    static const RE2 totals(R"(^(?:\x1b\[[0-9;]*m)?(?:OK|Errors) \(.*\d+ tests, \d+ ran, )", RE2::Latin1);
    if (expects_name()) take_name(line);
    line.remove_prefix(std::exchange(name_size_, 0));
    const re2::StringPiece text(line.data(), line.size());
    if (expects_name() && RE2::PartialMatch(text, totals)) {
      end_case();
      is_done_ = true;
      return;
    }
    if (!running_) return log_.output(latest_, Stream::out, line);
    if (running_->seems_over && trimmed(line).empty()) return;
    re2::StringPiece printed = text;
    running_->seems_over = RE2::FullMatch(text, time, &printed);
    if (!running_->failures && holds(line, " error: Failure in ")) running_->failures.emplace(most_failure_bytes);
    if (running_->failures) running_->failures->append(line);
    log_.output(latest_, Stream::out, {printed.data(), printed.size()});
  }

  void report_failures() {
    if (!running_ || !running_->index || !running_->failures) return;
    failed_.insert(latest_);
    for (OwnReport::Remark& failure : parse_own_report(running_->failures->take(), output_wording()).failures)
      log_.fail(latest_, {Failure::Kind::assertion, Stage::unknown, std::move(failure.text)});
  }

  void end_case() {
    report_failures();
    if (running_ && running_->index) {
      const Outcome unless_failed = running_->is_ignored ? Outcome::skipped : Outcome::passed;
      log_.end_case(latest_, failed_.contains(latest_) ? Outcome::failed : unless_failed,
                    running_->is_ignored ? "it is an IGNORE_TEST" : "");
    }
    running_.reset();
  }

  CaseLog& log_;
  std::unordered_map<std::string, std::uint32_t> indexes_;
  LineSplitter lines_;
  std::size_t name_size_ = 0;  // of the part of the unfinished line that has been taken as a name
  std::optional<Running> running_;
  std::uint32_t latest_ = 0;
  std::set<std::uint32_t> failed_;  // in any round of -r
  bool is_done_ = false;
};

}  // namespace

const ReportWording& output_wording() {
  static const ReportWording wording{// A dot for each case that has ended, or the name of one that has not.
                                     .begun = R"(^[.!]+\z|^TEST\(.*\z)",
                                     .some_failed = R"(^Errors \(\d+ failures, .*)",
                                     .none_failed = R"(^OK \(\d+ tests, .*)",
                                     .failure = R"(^.*: error: Failure in TEST\((.*)\)(?:\n.+)*)"};
  return wording;
}

std::unique_ptr<ReportReader> read_verbose_output(const Run& run, CaseLog& log) {
  return std::make_unique<VerboseReader>(run, log);
}

}  // namespace cordon::cpputest
