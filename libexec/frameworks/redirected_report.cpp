#include "frameworks/redirected_report.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <optional>

#include "frameworks/numbers.hpp"
#include "frameworks/written_text.hpp"
#include "isolation/text.hpp"

namespace cordon {
namespace {

// Reporters wrap long names, with a hyphen or at a space.
std::string without_wrapping(std::string_view name) {
  std::string bare(name);
  std::erase_if(bare, [](char byte) { return byte == '-' || byte == ' ' || byte == '\n' || byte == '\t'; });
  return bare;
}

class RedirectedReportReader final : public ReportReader {
 public:
  RedirectedReportReader(std::unique_ptr<ReportReader> usual, const Run& run, CaseLog& log, RedirectedReport form)
      : usual_(std::move(usual)), cases_(run.cases), log_(log), form_(std::move(form)) {}

  void on_report(std::string_view bytes) override {
    usual_->on_report(bytes);
    if (!has_report()) written_.add_report(bytes);
  }
  void on_output(Stream stream, std::string_view bytes) override {
    usual_->on_output(stream, bytes);
    if (!has_report()) written_.add_output(stream, bytes);
  }
  void on_file(std::uint32_t file, std::string_view bytes) override {
    if (!has_report()) written_.add_file(file, bytes);
  }
  void on_main_returned() override { main_returned_ = true; }
  [[nodiscard]] bool has_report() const override { return usual_->has_report(); }
  [[nodiscard]] Progress progress(bool report_file_written) const override {
    return usual_->progress(report_file_written);
  }
  [[nodiscard]] bool distrusts_done() const override { return usual_->distrusts_done() || !has_report(); }

  void finish(std::string_view report_file, ProcessEnded& end) override {
    if (!has_report()) {
      const std::vector<std::string> texts = written_.take();
      if (reread(texts, end)) return;
      const OwnReport report = find_own_report(texts, form_.wording);
      if (has_run_through(end) ? conclude(report, texts, end) : place_early_end(report, end)) return;
    }
    usual_->finish(report_file, end);
  }

 private:
  using Totals = OwnReport::Totals;
  using Index = std::optional<std::uint32_t>;

  // A known stage means that it exited inside a case.
  static bool has_run_through(const ProcessEnded& end) {
    return end.ending == Ending::exited && end.stage == Stage::unknown && end.sanitizer != SanitizerStop::while_running;
  }

  static void mark_done(ProcessEnded& end) {
    end.progress = Progress::done;
    end.stacks.clear();
    end.why_no_stack.clear();
  }

  bool reread(const std::vector<std::string>& texts, ProcessEnded& end) {
    for (const std::string_view text : texts) {
      const std::size_t start = form_.reread ? text.find(form_.opening) : std::string_view::npos;
      if (start == std::string_view::npos) continue;
      const std::unique_ptr<ReportReader> reader = form_.reread();
      reader->on_report(text.substr(start));
      if (has_run_through(end) && reader->progress(true) == Progress::done) mark_done(end);
      reader->finish({}, end);
      return true;
    }
    return false;
  }

  bool conclude(const OwnReport& report, const std::vector<std::string>& texts, ProcessEnded& end) {
    if (report.totals == Totals::none_ran) return false;
    if (report.totals == Totals::missing && !(main_returned_ && names_every_case(texts))) return false;
    mark_done(end);
    std::vector<std::optional<Outcome>> outcomes(cases_.size());
    for (const OwnReport::Remark& skip : report.skips) {
      if (const Index index = case_of(skip)) log_.end_case(*index, *(outcomes[*index] = Outcome::skipped), skip.text);
    }
    const bool has_failed = report.totals == Totals::some_failed ||
                            (report.totals == Totals::missing && (!report.failures.empty() || !end.clean_status));
    bool is_explained = !has_failed || !report.failures.empty();
    for (const OwnReport::Remark& failure : has_failed ? report.failures : std::vector<OwnReport::Remark>()) {
      const Index index = case_of(failure);
      is_explained &= index.has_value();
      if (index) outcomes[*index] = fail(*index, failure.text);
    }
    for (std::uint32_t index = 0; index < cases_.size(); ++index) {
      if (outcomes[index] == Outcome::failed || (outcomes[index] && is_explained)) continue;
      if (is_explained) {
        log_.end_case(index, Outcome::passed, "");
      } else if (cases_.size() == 1) {
        fail(index, report.totals_line);
      } else {
        log_.fail(index, {Failure::Kind::protocol, Stage::unknown,
                          "the report that its main chose does not say which case failed; use --isolate case"});
        log_.end_case(index, Outcome::failed, "");
      }
    }
    // Catch2 3 has a status of its own for that.
    end.clean_status |= std::ranges::all_of(outcomes, [](const auto& outcome) { return outcome == Outcome::skipped; });
    return true;
  }

  // The other cases must run again, each alone, since nothing says which of them had ended.
  bool place_early_end(const OwnReport& report, const ProcessEnded& end) {
    Index culprit = case_on(end.stacks);
    // A signal handler reports the crash as the last failure.
    if (!culprit && !report.failures.empty() && report.failures.back().text.find("SIG") != std::string::npos) {
      culprit = case_of(report.failures.back());
    }
    if (!culprit && form_.place_of && end.stage != Stage::unknown) {
      culprit = 0;
      if (cases_.size() > 1) {
        log_.fail(0, {Failure::Kind::no_done, Stage::unknown,
                      "the process may have ended in another case: its main redirects the report, and its stack has no "
                      "source lines"});
      }
    }
    if (!culprit) return false;
    for (std::uint32_t index = 0; index < cases_.size(); ++index) {
      if (index != *culprit) log_.end_case(index, Outcome::unconfirmed, "");
    }
    for (const OwnReport::Remark& failure : report.failures) {
      if (const Index index = case_of(failure); index && index != culprit) fail(*index, failure.text);
    }
    log_.start_case(*culprit);
    return true;
  }

  Outcome fail(std::uint32_t index, const std::string& text) {
    log_.fail(index, {Failure::Kind::assertion, Stage::unknown, text});
    log_.end_case(index, Outcome::failed, "");
    return Outcome::failed;
  }

  [[nodiscard]] bool names_every_case(const std::vector<std::string>& texts) const {
    return std::ranges::all_of(cases_, [&](const CaseId& id) {
      return std::ranges::any_of(texts, [&](const std::string& text) { return holds(text, id.name); });
    });
  }

  // Matches a remark to a case: by the longest name that it starts with, by the end of a path, or by its source line.
  [[nodiscard]] Index case_of(const OwnReport::Remark& remark) const {
    if (cases_.size() == 1) return 0;
    const std::string said = without_wrapping(remark.name);
    Index best;
    std::size_t best_size = 0;
    for (std::uint32_t index = 0; index < cases_.size() && !said.empty(); ++index) {
      const std::string name = without_wrapping(cases_[index].name);
      const std::size_t size = said.starts_with(name) ? name.size() : name.ends_with("/" + said) ? said.size() : 0;
      if (size < best_size || size == 0) continue;
      best = size > best_size ? Index(index) : std::nullopt;
      best_size = size;
    }
    static const RE2 place(R"(([^\s"']+):()" + grouped_number + ")", RE2::Latin1);
    std::string file;
    std::string line;
    return best || !RE2::PartialMatch(remark.text, place, &file, &line) ? best : case_at(file, value_of(line));
  }

  // The outermost frame inside the framework that is in a file of cases.
  [[nodiscard]] Index case_on(const std::vector<Stack>& stacks) const {
    for (const Stack& stack : stacks) {
      bool inside_framework = false;
      for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
        inside_framework |= holds(frame->function, "::runTest(");
        if (const Index index = inside_framework ? case_at(frame->file, frame->line) : std::nullopt) return index;
      }
    }
    return std::nullopt;
  }

  // The last case that begins at or before that line.
  [[nodiscard]] Index case_at(std::string_view file, std::uint32_t line) const {
    file.remove_prefix(file.rfind('/') + 1);
    Index best;
    std::uint32_t best_line = 0;
    for (std::uint32_t index = 0; index < cases_.size() && form_.place_of; ++index) {
      const SourcePlace place = form_.place_of(cases_[index]);
      if (place.file_name != file || place.line > line || place.line < best_line) continue;
      best = place.line > best_line ? Index(index) : std::nullopt;
      best_line = place.line;
    }
    return best;
  }

  std::unique_ptr<ReportReader> usual_;
  std::span<const CaseId> cases_;
  CaseLog& log_;
  RedirectedReport form_;
  WrittenText written_;
  bool main_returned_ = false;
};

}  // namespace

std::unique_ptr<ReportReader> or_redirected_report(std::unique_ptr<ReportReader> usual, const Run& run, CaseLog& log,
                                                   RedirectedReport form) {
  return std::make_unique<RedirectedReportReader>(std::move(usual), run, log, std::move(form));
}

}  // namespace cordon
