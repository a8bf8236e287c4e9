#include "frameworks/tap/reader.hpp"

#include <fmt/format.h>

#include <utility>

#include "frameworks/capped_text.hpp"
#include "frameworks/line_splitter.hpp"
#include "frameworks/self_listing.hpp"
#include "frameworks/tap/line.hpp"
#include "frameworks/tap/plan.hpp"
#include "isolation/text.hpp"

namespace cordon::tap {
namespace {

using Kind = Line::Kind;
using Directive = Line::Directive;

constexpr std::size_t subtest_indent = 4;
constexpr std::size_t deepest_subtest = 32;
constexpr std::size_t longest_notes = std::size_t{1} << 16;
constexpr std::size_t most_missing_listed = 10'000;
constexpr std::size_t most_copies_of_errors = 20;

struct Point {
  std::string name;
  Outcome outcome = Outcome::passed;
  std::string skip_reason;
  std::string notes;
  std::string mistake;  // in the plan of its subtest
  bool passes_unexpectedly = false;
};

// Its points are held until the point that closes it, which prefixes their names and may excuse their failures.
struct Subtest {
  Plan plan;
  std::optional<std::string> heading;
  std::vector<Point> points;
};

Point point_from(const Line& line, std::uint64_t number) {
  Point point{line.name.empty() ? fmt::format("point {}", number) : line.name};
  if (!line.ok && line.directive != Directive::todo) {
    point.outcome = Outcome::failed;
  } else if (line.directive == Directive::skip) {
    point.outcome = Outcome::skipped;
    point.skip_reason = line.reason;
  }
  return point;
}

class Reader final : public ReportReader {
 public:
  Reader(const Run& run, CaseLog& log)
      : log_(log),
        may_be_plain_(run.program.keep_arguments),
        follows_tap_driver_(run.program.keep_arguments && !run.program.framework.empty()),
        before_point_(run.supervision.output_limit),
        errors_(run.supervision.output_limit) {}

  void on_output(Stream stream, std::string_view bytes) override {
    if (stream == Stream::err) return errors_.append(bytes);
    lines_.feed(bytes, [&](std::string_view line) { on_line(line); });
  }

  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override {
    return stop_ || (plan_.declared() && !plan_.is_short()) ? Progress::done : Progress::before_done;
  }

  void finish(std::string_view /*report_file*/, ProcessEnded& end) override {
    lines_.flush([&](std::string_view line) { on_line(line); });
    report_notes();
    report_open_subtests();
    const std::string mistake = stop_.value_or(plan_.disagreement());
    const bool is_silent = !stop_ && !plan_.declared() && plan_.points() == 0;
    std::uint32_t answering = latest_;
    end.progress = Progress::done;
    if (is_silent && end.ending == Ending::exited && (may_be_plain_ || end.exit_status == skip_exit_status)) {
      end.progress = Progress::no_report;
      if (follows_tap_driver_ && end.exit_status == 0)
        log_.fail(file_case, {Failure::Kind::protocol, Stage::unknown, mistake});
    } else if (!mistake.empty()) {
      answering = report_mistake(mistake, end);
    } else if (plan_.points() == 0) {
      log_.end_case(file_case, Outcome::skipped, plan_reason_);
    }
    log_.output(answering, Stream::out, before_point_.take());
    // Nothing says which point a line on the other pipe was about.
    if (failed_.empty() || end.ending != Ending::exited) failed_.insert(answering);
    const std::string errors = errors_.take();
    for (const std::uint32_t index : failed_) log_.output(index, Stream::err, errors);
  }

 private:
  void on_line(std::string_view text) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    consume_prefix(text, byte_order_mark);
    const bool starts_line = std::exchange(at_line_start_, text.ends_with('\n'));
    const Line line = starts_line && !stop_ ? parse_line(text) : Line{.indent = yaml_indent_.value_or(0)};
    if (is_note(line)) return add_note(text);
    if (line.kind != Kind::blank) report_notes();
    before_point_.append(text);
    const std::size_t depth = line.indent / subtest_indent;
    if (line.kind == Kind::bail_out) stop_ = "Bail out! " + line.reason;
    if (line.indent % subtest_indent != 0 || depth >= deepest_subtest) return;
    if (line.kind == Kind::plan) declare_plan(line, depth);
    if (line.kind == Kind::point) add_point(line, depth);
    // Some producers indent the heading as they do the subtest's own lines.
    if (line.kind == Kind::subtest) subtest_at(std::min(depth, subtests_.size()) + 1).heading = line.name;
  }

  // A YAML block or a comment that follows a point.
  bool is_note(const Line& line) {
    if (yaml_indent_ && (line.indent >= *yaml_indent_ || line.kind == Kind::blank)) {
      if (line.kind == Kind::yaml_end && line.indent == yaml_indent_) yaml_indent_.reset();
      return true;
    }
    yaml_indent_.reset();
    if (!noted_depth_) return false;
    if (line.kind == Kind::yaml_start && line.indent > *noted_depth_ * subtest_indent) yaml_indent_ = line.indent;
    return yaml_indent_ || line.kind == Kind::comment;
  }

  void add_note(std::string_view text) {
    if (*noted_depth_ == 0) {
      log_.output(latest_, Stream::out, text);
    } else if (subtests_.back().points.back().outcome != Outcome::failed) {
      before_point_.append(text);  // otherwise it becomes the message of that point
    }
    if (notes_.size() < longest_notes) notes_.append(text.substr(0, text.find_last_not_of("\r\n") + 1)).append("\n");
  }

  void report_notes() {
    const auto depth = std::exchange(noted_depth_, std::nullopt);
    std::string notes = std::exchange(notes_, {});
    if (notes.empty()) return;
    notes.pop_back();
    if (depth != 0) {
      subtests_.back().points.back().notes = std::move(notes);
    } else if (latest_failed_) {
      log_.fail(latest_, {Failure::Kind::assertion, Stage::unknown, std::move(notes)});
    }
  }

  Subtest& subtest_at(std::size_t depth) {
    if (subtests_.size() < depth) subtests_.resize(depth);
    return subtests_[depth - 1];
  }

  void declare_plan(const Line& line, std::size_t depth) {
    (depth == 0 ? plan_ : subtest_at(depth).plan).declare(*line.number);
    if (depth == 0) plan_reason_ = line.reason;
  }

  // Closes every subtest below `depth`, as parts of `parent`, and returns their points.
  std::vector<Point> close_subtests(std::size_t depth, Point& parent) {
    if (subtests_.size() <= depth) return {};
    Point unclosed{subtests_.size() > depth + 1 ? subtests_[depth + 1].heading.value_or("subtest") : ""};
    std::vector<Point> deeper = close_subtests(depth + 1, unclosed);
    Subtest subtest = std::move(subtests_.back());
    subtests_.pop_back();
    // Without a heading or a plan, it may be chatter that only looks like points.
    if (subtest.plan.declared() || (subtest.heading && subtest.plan.points() > 0)) {
      parent.mistake = subtest.plan.disagreement();
    }
    if (parent.mistake.empty()) parent.mistake = unclosed.mistake;
    std::move(deeper.begin(), deeper.end(), std::back_inserter(subtest.points));
    for (Point& point : subtest.points) point.name.insert(0, parent.name + "/");
    return std::move(subtest.points);
  }

  void add_point(Line line, std::size_t depth) {
    if (++points_seen_ > most_found_cases) {
      stop_ = fmt::format("it gave more than {} points", most_found_cases);
      return;
    }
    if (line.name.empty() && subtests_.size() > depth) line.name = subtests_[depth].heading.value_or("");
    Point point = point_from(line, (depth == 0 ? plan_ : subtest_at(depth).plan).add_point(line.number));
    std::vector<Point> inner = close_subtests(depth, point);
    if (line.directive == Directive::todo) {
      point.mistake.clear();
      for (Point& excused : inner) {
        if (excused.outcome != Outcome::failed) continue;
        if (!excused.notes.empty()) before_point_.append(excused.notes + "\n");
        excused = {std::move(excused.name)};
      }
    }
    noted_depth_ = depth;
    if (depth > 0) {
      std::vector<Point>& points = subtests_.back().points;
      std::move(inner.begin(), inner.end(), std::back_inserter(points));
      points.push_back(std::move(point));
      return;
    }
    point.passes_unexpectedly = follows_tap_driver_ && line.ok && line.directive == Directive::todo;
    latest_ = report(point);
    latest_failed_ = point.outcome == Outcome::failed;
    log_.output(latest_, Stream::out, before_point_.take());
    for (const Point& part : inner) report(part);
  }

  std::uint32_t report(const Point& point) {
    const std::uint32_t index = log_.add_case(point.name);
    if (point.outcome == Outcome::failed) {
      log_.fail(index, {Failure::Kind::assertion, Stage::unknown, "not ok"});
      if (!point.notes.empty()) log_.fail(index, {Failure::Kind::assertion, Stage::unknown, point.notes});
      if (failed_.size() < most_copies_of_errors) failed_.insert(index);
    }
    if (point.passes_unexpectedly)
      log_.fail(index, {Failure::Kind::unexpected_pass, Stage::unknown, "it passed, but is marked TODO"});
    if (!point.mistake.empty()) {
      log_.fail(index, {Failure::Kind::protocol, Stage::unknown, "in its subtest, " + point.mistake});
    }
    log_.end_case(index, point.outcome, point.skip_reason);
    return index;
  }

  void report_open_subtests() {
    if (subtests_.empty()) return;
    open_heading_ = subtests_.front().heading.value_or("");
    Point parent{open_heading_.empty() ? "subtest" : open_heading_};
    for (const Point& point : close_subtests(0, parent)) report(point);
    if (!stop_ && !parent.mistake.empty() && plan_.disagreement().empty()) {
      stop_ = "in an unfinished subtest, " + parent.mistake;
    }
  }

  // Returns the case that is blamed for it: the next point, or the file when no point is due.
  std::uint32_t report_mistake(const std::string& mistake, ProcessEnded& end) {
    std::optional<std::uint32_t> next;
    for (const std::uint64_t number : plan_.missing(most_missing_listed)) {
      const std::uint32_t index =
          log_.add_case(next || open_heading_.empty() ? fmt::format("point {}", number) : open_heading_);
      next = next.value_or(index);
    }
    log_.start_case(next.value_or(file_case));
    end.progress = Progress::before_done;
    if (end.ending == Ending::exited && end.sanitizer != SanitizerStop::while_running) {
      end.ending = Ending::garbled;
      end.exit_entered = false;
      end.detail =
          end.exit_status == 0 ? mistake : fmt::format("{}; it exited with status {}", mistake, end.exit_status);
    }
    return next.value_or(file_case);
  }

  CaseLog& log_;
  bool may_be_plain_;        // CTest runs it, and asks for no TAP
  bool follows_tap_driver_;  // Meson's or Automake's, which are stricter
  LineSplitter lines_;
  bool at_line_start_ = true;
  CappedText before_point_;
  CappedText errors_;

  Plan plan_;
  std::string plan_reason_;
  std::vector<Subtest> subtests_;  // those that are open, outermost first
  std::string open_heading_;
  std::optional<std::string> stop_;  // why nothing more is read
  std::uint32_t points_seen_ = 0;

  std::uint32_t latest_ = file_case;  // the last point at the top level
  bool latest_failed_ = false;
  std::set<std::uint32_t> failed_;
  std::optional<std::size_t> noted_depth_;  // of the point that notes now belong to
  std::optional<std::size_t> yaml_indent_;
  std::string notes_;
};

}  // namespace

std::unique_ptr<ReportReader> read_points(const Run& run, CaseLog& log) { return std::make_unique<Reader>(run, log); }

}  // namespace cordon::tap
