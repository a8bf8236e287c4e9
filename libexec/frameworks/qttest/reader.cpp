#include "frameworks/qttest/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <unordered_map>
#include <utility>

#include "frameworks/qttest/commands.hpp"
#include "frameworks/qttest/rows.hpp"
#include "frameworks/xml_stream.hpp"

namespace cordon::qttest {
namespace {

using Indexes = std::vector<std::uint32_t>;

// An Incident or a Message.
struct Entry {
  XmlTag element;
  std::string tag;
  std::string description;

  [[nodiscard]] std::string_view type() const { return element["type"]; }
  [[nodiscard]] bool has_place() const { return element.number("line") != 0; }
  [[nodiscard]] std::string text() const {
    return has_place() ? fmt::format("{}:{}: {}", element["file"], element.number("line"), description) : description;
  }
};

struct Findings {
  std::string tag;
  bool has_passed = false;
  bool has_failed = false;
  std::optional<std::string> skip_reason;
  bool has_ended = false;

  [[nodiscard]] bool has_result() const { return has_passed || has_failed || skip_reason; }
};

class Reader final : public ReportReader, private XmlListener {
 public:
  Reader(const Run& run, CaseLog& log) : log_(log), shows_messages_(!prints_own_report(run.program)) {
    for (const CaseId& id : run.cases) cases_.push_back({Row::parse(id.selector).tag});
    for (Invocation& one : invocations_for(run)) pending_.push_back(std::move(one));
    listening_ = pending_.front().cases.front();
  }

  void on_report(std::string_view bytes) override { xml_.feed(bytes); }
  void on_output(Stream stream, std::string_view bytes) override { log_.output(listening_, stream, bytes); }
  void on_main_returned() override { main_returned_ = true; }

  [[nodiscard]] Progress progress(bool /*report_file_written*/) const override {
    return !is_in_object_ && pending_.empty() ? Progress::done : Progress::before_done;
  }

  void finish(std::string_view /*report_file*/, ProcessEnded& end) override {
    if (is_in_object_) end.stage = stage_;
    if (part_ == Part::object_setup && !has_thrown_) fail_behind_shared_setup(current_.cases, end, log_);
    const bool has_failure = std::ranges::any_of(cases_, &Findings::has_failed);
    if (has_foreign_failure_ && !has_failure && end.progress == Progress::done) {
      end.exit_status = 0;
      end.clean_status = true;
    }
    // Qt rethrows what a test did not catch, and a `main` may stop at the first object that fails.
    const bool gave_up = has_thrown_ ? end.was_aborted() || end.ending == Ending::exited
                                     : main_returned_ && has_failure && !is_in_object_ && !pending_.empty();
    if (gave_up && end.sanitizer == SanitizerStop::none) end.ending = Ending::dismissed;
  }

 private:
  enum class Part : std::uint8_t { none, object_setup, function, object_teardown };

  void on_open(const XmlTag& tag) override {
    if (is_over_) return;
    if (tag.name == "Call") call_ = tag.number("number");
    if (tag.name == "TestCase") is_in_object_ = true;
    if (tag.name == "TestFunction") enter_function(tag["name"]);
    if (tag.name == "Enter") enter_slot(tag["slot"]);
    if (tag.name == "Incident" || tag.name == "Message") entry_ = {tag};
    if (tag.name == "BenchmarkResult" && shows_messages_) {
      log_.output(latest_ended_ && !cases_[listening_].has_result() ? *latest_ended_ : listening_, Stream::out,
                  fmt::format("RESULT: {} {} per iteration\n", tag["value"], tag["metric"]));
    }
    text_ = tag.name == "DataTag" ? &entry_.tag : tag.name == "Description" ? &entry_.description : nullptr;
  }

  void on_text(std::string_view text) override {
    if (text_ != nullptr && text_->size() < XmlStream::longest_token) text_->append(text);
  }

  void on_close(std::string_view name) override {
    text_ = nullptr;
    if (is_over_) return;
    if (name == "Incident" || (name == "Message" && entry_.type() == "skip")) {
      take_incident();
    } else if (name == "Message") {
      take_message();
    } else if (name == "TestFunction") {
      leave_function();
    } else if (name == "TestCase") {
      is_in_object_ = false;
      ++call_;
    }
  }

  void enter_function(std::string_view name) {
    function_ = name;
    part_ = name == "initTestCase"      ? Part::object_setup
            : name == "cleanupTestCase" ? Part::object_teardown
                                        : Part::function;
    stage_ = part_ == Part::object_setup ? Stage::setup : part_ == Part::function ? Stage::unknown : Stage::teardown;
    current_ = {};
    rows_.clear();
    next_row_ = 0;
    if (part_ == Part::object_setup) {
      for (const Invocation& one : pending_) {
        if (one.call == call_) current_.cases.insert(current_.cases.end(), one.cases.begin(), one.cases.end());
      }
      if (!current_.cases.empty()) listening_ = current_.cases.front();
    }
    const auto found = std::ranges::find_if(
        pending_, [&](const Invocation& one) { return one.call == call_ && one.function == name; });
    if (found == pending_.end()) return;
    current_ = std::move(*found);
    pending_.erase(found);
    for (const std::uint32_t index : current_.cases) rows_[cases_[index].tag] = index;
    start_next_row();
  }

  // A row that has failed or skipped itself goes on until its cleanup is over.
  void enter_slot(std::string_view slot) {
    if (part_ != Part::function) return;
    if (slot != "cleanup" && is_in_row() && cases_[*running_].has_result()) start_next_row();
    stage_ = slot == "init" ? Stage::setup : slot == "test" ? Stage::test : Stage::teardown;
  }

  [[nodiscard]] bool is_in_row() const { return running_ && !cases_[*running_].tag.empty(); }

  void start_next_row() {
    if (running_) end(*running_);
    while (next_row_ < current_.cases.size() && cases_[current_.cases[next_row_]].has_ended) ++next_row_;
    if (next_row_ < current_.cases.size()) start(current_.cases[next_row_]);
  }

  void start(std::uint32_t index) {
    if (running_ == index) return;
    if (running_ && cases_[*running_].has_result()) end(*running_);
    running_ = listening_ = index;
    log_.start_case(index);
  }

  void end(std::uint32_t index) {
    Findings& one = cases_[index];
    one.has_ended = true;
    running_.reset();
    latest_ended_ = index;
    const Outcome outcome = one.has_failed ? Outcome::failed : one.has_passed ? Outcome::passed : Outcome::skipped;
    log_.end_case(index, outcome, one.skip_reason.value_or("Qt listed this row, but its function did not run it"));
  }

  void leave_function() {
    const bool stops_object = part_ == Part::object_setup && !current_.cases.empty() && cases_[listening_].has_result();
    if (stops_object) pending_.remove_if([&](const Invocation& one) { return one.call == call_; });
    if (stops_object || part_ == Part::function) {
      for (const std::uint32_t index : current_.cases) {
        if (cases_[index].has_ended && running_ != index) continue;
        start(index);
        end(index);
      }
    }
    current_ = {};
    part_ = Part::none;
    stage_ = Stage::unknown;
  }

  // The cases that the incident is about. One that has no case of its own still counts, unless it passes.
  Indexes subjects(bool is_failure) {
    if (current_.cases.empty()) return is_failure ? Indexes{listening_} : Indexes();
    // It comes from initTestCase or from a data function, or the function has no rows.
    if (part_ == Part::object_setup || (entry_.tag.empty() && !(has_thrown_ && running_))) return current_.cases;
    if (const auto row = rows_.find(entry_.tag); row != rows_.end()) {
      start(row->second);
    } else if (!current_.tag.empty() && !has_thrown_ && (!is_failure || current_.tag != cases_[listening_].tag)) {
      has_foreign_failure_ |= is_failure;  // in another global row, which older releases cannot leave out
      return {};
    } else if (!running_ && !is_failure) {
      return {};
    }
    return {listening_};
  }

  void take_incident() {
    const std::string_view type = entry_.type();
    const bool passes = type == "pass" || type == "bpass";
    if (type.ends_with("xfail") || (passes && part_ != Part::function)) return;
    const bool fails = !passes && type != "skip" && !type.starts_with('b');
    has_thrown_ = fails && entry_.description.starts_with("Caught unhandled exception");
    const Indexes indexes = subjects(fails);
    for (const std::uint32_t index : indexes) {
      Findings& one = cases_[index];
      one.has_passed |= passes;
      one.has_failed |= fails;
      if (fails) log_.fail(index, failure_for(one));
      if (!fails && !passes) one.skip_reason = type == "skip" ? entry_.description : "blacklisted: " + entry_.text();
    }
    if (has_thrown_) {
      is_over_ = true;
      for (const std::uint32_t index : indexes) {
        start(index);
        end(index);
      }
    } else if (passes && !indexes.empty() && is_in_row()) {
      start_next_row();
      stage_ = Stage::unknown;
    }
  }

  Failure failure_for(const Findings& one) {
    // Qt checks for missing messages after the cleanup, and gives no place for that.
    const bool is_about_test = part_ == Part::function && !entry_.has_place() && !has_thrown_;
    Failure failure{Failure::Kind::assertion, is_about_test ? Stage::unknown : stage_, entry_.text()};
    if (entry_.type() == "xpass") failure.kind = Failure::Kind::unexpected_pass;
    if (part_ != Part::function || current_.cases.empty()) failure.text += "\nin " + function_;
    if (!entry_.tag.empty() && entry_.tag != one.tag) failure.text += "\nin the row " + entry_.tag;
    if (has_thrown_) {
      failure = {Failure::Kind::exception, stage_, entry_.description};
      log_.last_throw().explain(failure);
    }
    return failure;
  }

  // After qFatal, Qt completes its report as if all were over, and then aborts.
  void take_message() {
    is_over_ = entry_.type() == "qfatal";
    if (is_over_) log_.fail(listening_, {Failure::Kind::crash, stage_, entry_.text()});
    if (shows_messages_)
      log_.output(listening_, Stream::err, fmt::format("{}: {}\n", entry_.type(), entry_.description));
  }

  CaseLog& log_;
  bool shows_messages_;
  std::vector<Findings> cases_;
  std::list<Invocation> pending_;

  XmlStream xml_{*this};
  Entry entry_;
  std::string* text_ = nullptr;

  std::uint32_t call_ = 0;
  bool is_in_object_ = false;
  Part part_ = Part::none;
  Stage stage_ = Stage::unknown;
  std::string function_;
  Invocation current_;  // in initTestCase, it has all cases of the object
  std::unordered_map<std::string, std::uint32_t> rows_;
  std::size_t next_row_ = 0;
  std::optional<std::uint32_t> running_;
  std::optional<std::uint32_t> latest_ended_;
  std::uint32_t listening_ = 0;

  bool has_foreign_failure_ = false;
  bool has_thrown_ = false;
  bool is_over_ = false;
  bool main_returned_ = false;
};

}  // namespace

std::unique_ptr<ReportReader> read_report(const Run& run, CaseLog& log) { return std::make_unique<Reader>(run, log); }

}  // namespace cordon::qttest
