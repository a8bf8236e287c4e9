// Reads the console report of one case. Catch2 indents a test's messages, so they cannot be mistaken for its own.
#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "frameworks/catch2/names.hpp"
#include "frameworks/catch2/readers.hpp"
#include "frameworks/line_splitter.hpp"
#include "frameworks/numbers.hpp"
#include "isolation/text.hpp"

namespace cordon::catch2 {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::size_t longest_block = std::size_t{1} << 20;

// The console's width is set when Catch2 is compiled.
bool is_rule(std::string_view line, char mark) { return line.size() >= 20 && line.find_first_not_of(mark) == nowhere; }

std::size_t visible_size(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char byte) { return byte != '-' && blanks.find(byte) == nowhere; }));
}

// A skip's place and its wrapped message.
std::string on_one_line(std::string text) {
  static const RE2 layout(R"( SKIPPED:(\nexplicitly with messages?:)?\s*|\n *)", RE2::Latin1);
  RE2::GlobalReplace(&text, layout, " ");
  return std::string(trimmed(text));
}

class ConsoleReader final : public ReportReader {
 public:
  ConsoleReader(const Run& run, CaseLog& log, bool preloaded)
      : name_(reported_name(run.cases.front().name)), log_(log), preloaded_(preloaded) {
    log_.start_case(0);
  }

  void on_report(std::string_view bytes) override {
    lines_.feed(bytes, [this](std::string_view line) { take(line); });
  }
  void on_output(Stream stream, std::string_view bytes) override { log_.output(0, stream, bytes); }
  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override {
    return done_ ? Progress::done : Progress::before_done;
  }
  [[nodiscard]] bool has_report() const override { return has_report_; }
  [[nodiscard]] bool distrusts_done() const override { return !preloaded_; }

  void finish(std::string_view /*report_file*/, ProcessEnded& end) override {
    close_block(Block::remarks);
    failures_.report(log_, 0);
    end.clean_status |= skipped_ && end.exit_status == all_skipped_status;
  }

 private:
  enum class Block : std::uint8_t { preamble, remarks, failure, skip, totals };

  void take(std::string_view piece) {
    const bool is_line = at_line_start_ && piece.ends_with('\n');
    at_line_start_ = piece.ends_with('\n');
    if (done_ || (is_line && !piece.starts_with(' ') && take_marker(piece.substr(0, piece.size() - 1)))) return;
    if (text_.size() < longest_block) text_ += piece;
  }

  // False for a line that is only text.
  bool take_marker(std::string_view line) {
    static const RE2 duration(R"(\d+[.,]\d+ s: ((?s).*))", RE2::Latin1);
    static const RE2 assertion(
        ".+[:(]" + grouped_number + R"(\)?: (|FAILED:|FAILED - but was ok:|PASSED:|SKIPPED:|warning:))", RE2::Latin1);
    const re2::StringPiece piece(line.data(), line.size());
    if (block_ == Block::totals) {
      take_totals(line);
      return true;
    }
    if (line.starts_with("Filters: ") || line.starts_with("Randomness seeded to: ")) return true;
    if (std::string found; RE2::FullMatch(piece, duration, &found)) {
      close_block(Block::remarks);
      named_ |= !dying_ && reported_name(found) == name_;
    } else if (RE2::FullMatch(piece, assertion, &found)) {
      close_block(found == "FAILED:" ? Block::failure : found == "SKIPPED:" ? Block::skip : Block::remarks);
      return false;
    } else if (is_rule(line, '~')) {
      close_block(Block::preamble);
    } else if (is_rule(line, '=')) {
      close_block(Block::totals);
    } else if (is_rule(line, '.')) {
      has_report_ = true;
      take_heading(std::string(line.size(), '-') + "\n");
    } else {
      if (line.starts_with("No assertions in ")) close_block(Block::failure);
      if (line.starts_with("benchmark name")) close_block(Block::remarks);
      return false;
    }
    return true;
  }

  // The text ends with a rule, the wrapped names of the case and its open sections, a rule and a place.
  void take_heading(const std::string& rule) {
    const std::size_t below = text_.rfind(rule);
    const std::size_t above = below == nowhere || below == 0 ? nowhere : text_.rfind(rule, below - 1);
    if (above == nowhere) return;
    std::string names = text_.substr(above + rule.size(), below - above - rule.size());
    text_.resize(above);
    close_block(Block::remarks);
    for (std::size_t seen = 0; !names.empty() && (seen == 0 || seen < visible_size(name_));) {
      const std::size_t line_size = names.find('\n') + 1;
      seen += std::max<std::size_t>(visible_size(names.substr(0, line_size)), 1);
      names.erase(0, line_size);
    }
    sections_ = names.empty() ? "" : "\nin section:\n" + names.substr(0, names.size() - 1);
  }

  void close_block(Block next) {
    const std::string text(trimmed(text_));
    if (block_ == Block::failure && holds(text, "\ndue to a fatal error condition:")) {
      dying_ = true;  // the executor has seen the signal and its stack
    } else if (block_ == Block::failure) {
      const bool threw = holds(text, "\ndue to unexpected exception");
      failures_.add(threw ? Failure::Kind::exception : Failure::Kind::assertion, text + sections_,
                    threw ? thrown_ : Throw{});
    } else if (block_ == Block::skip && skip_reason_.empty()) {
      skip_reason_ = on_one_line(text);
    } else if (block_ == Block::remarks && !text.empty() && !text.starts_with("No test cases matched")) {
      log_.output(0, Stream::out, text + "\n");
    }
    text_.clear();
    block_ = next;
    if (next == Block::failure) thrown_ = log_.last_throw();
  }

  // One line when all passed or none ran; otherwise one for cases and one for assertions.
  void take_totals(std::string_view line) {
    if (line.starts_with("test cases: ")) {
      static const RE2 padding(" +");
      case_totals_ = line;
      RE2::GlobalReplace(&case_totals_, padding, " ");
      return;
    }
    block_ = Block::remarks;
    // A signal handler wrote these. If that was in a forked child, the case goes on.
    if (std::exchange(dying_, false)) return;
    done_ = has_report_ = true;
    if (!named_) {
      failures_.add(Failure::Kind::protocol, "Catch2 did not run it; is its name the same at every start?");
    } else if (line.starts_with("All tests passed (") && line.ends_with(" in 1 test case)")) {
      end(Outcome::passed);
    } else if (line.starts_with("assertions: ")) {
      end_by_totals(holds(line, "failed"));
    }
  }

  void end_by_totals(bool any_assertion_failed) {
    if (case_totals_ == "test cases: 1 | 1 failed as expected") {
      failures_.print_as_expected(log_, 0);
      end(Outcome::passed);
    } else if (case_totals_ == "test cases: 1 | 1 failed") {
      if (failures_.empty() && !any_assertion_failed) failures_.add_unexpected_pass();
      end(Outcome::failed);
    } else if (case_totals_ == "test cases: 1 | 1 passed") {
      end(Outcome::passed);
    } else if (case_totals_ == "test cases: 1 | 1 skipped") {
      skipped_ = true;
      end(Outcome::skipped);
    } else {
      failures_.add(Failure::Kind::protocol, "Catch2 was to run one case, but counts " + case_totals_);
    }
  }

  void end(Outcome outcome) {
    if (!failures_.empty()) outcome = Outcome::failed;
    failures_.report(log_, 0);
    log_.end_case(0, outcome, outcome == Outcome::skipped ? skip_reason_ : "");
  }

  std::string name_;
  CaseLog& log_;
  bool preloaded_;
  LineSplitter lines_;
  bool at_line_start_ = true;
  Block block_ = Block::remarks;
  std::string text_;  // of the block so far
  Throw thrown_;      // when the block began
  std::string sections_;
  std::string skip_reason_;
  std::string case_totals_;
  HeldFailures failures_;
  bool has_report_ = false;
  bool named_ = false;
  bool dying_ = false;
  bool skipped_ = false;
  bool done_ = false;
};

}  // namespace

std::unique_ptr<ReportReader> read_console(const Run& run, CaseLog& log, bool preloaded) {
  return std::make_unique<ConsoleReader>(run, log, preloaded);
}

}  // namespace cordon::catch2
