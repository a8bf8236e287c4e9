// Boost.Test's detailed XML report, which it writes once all cases have run.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "frameworks/xml_stream.hpp"

namespace cordon::boost_test {

class Results final : private XmlListener {
 public:
  static constexpr std::string_view opening = "<TestResult><TestSuite name=\"";

  // A case that never ran has "passed" too.
  struct Case {
    std::string path;
    std::string result;
    bool checked_something = false;
    bool suite_failed = false;  // a suite above it has failures outside any case
  };

  // Log entries may follow the report, or fall between two blocks of it.
  explicit Results(std::function<void(std::string_view)> on_log_text) : on_log_text_(std::move(on_log_text)) {}

  void feed(std::string_view bytes) { xml_.feed(bytes); }
  void flush() { xml_.flush(); }

  [[nodiscard]] bool is_whole() const { return whole_; }
  [[nodiscard]] bool module_passed() const { return module_passed_; }
  [[nodiscard]] const std::vector<Case>& cases() const { return cases_; }

 private:
  struct OpenSuite {
    std::string prefix;
    std::size_t first_case = 0;
    std::int64_t own_failures = 0;
    bool aborted = false;
  };

  void on_open(const XmlTag& tag) override {
    if (tag.name == "TestResult") {
      whole_ = false;
      open_.clear();
      cases_.clear();
    }
    const bool is_suite = tag.name == "TestSuite";
    if (!is_suite && (tag.name != "TestCase" || open_.empty())) return;
    const std::uint32_t failures = tag.number("assertions_failed");
    std::string path;
    if (open_.empty()) {
      module_passed_ = tag["result"] == "passed";
    } else {
      path = open_.back().prefix + std::string(tag["name"]);
      open_.back().own_failures -= failures;
    }
    if (is_suite) {
      open_.push_back({open_.empty() ? "" : path + "/", cases_.size(), failures, tag["result"] == "aborted"});
    } else {
      cases_.push_back({std::move(path), std::string(tag["result"]), failures + tag.number("assertions_passed") > 0});
    }
  }

  void on_text(std::string_view text) override { on_log_text_(text); }

  void on_close(std::string_view name) override {
    if (name == "TestResult") whole_ = true;
    if (name != "TestSuite" || open_.empty()) return;
    if (const OpenSuite& suite = open_.back(); suite.aborted || suite.own_failures > 0) {
      for (std::size_t index = suite.first_case; index < cases_.size(); ++index) cases_[index].suite_failed = true;
    }
    open_.pop_back();
  }

  std::function<void(std::string_view)> on_log_text_;
  XmlStream xml_{*this};
  std::vector<OpenSuite> open_;
  std::vector<Case> cases_;
  bool whole_ = false;
  bool module_passed_ = false;
};

}  // namespace cordon::boost_test
