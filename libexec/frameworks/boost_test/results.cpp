#include "frameworks/boost_test/results.hpp"

namespace cordon::boost_test {

void Results::on_open(const XmlTag& tag) {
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

void Results::on_close(std::string_view name) {
  if (name == "TestResult") whole_ = true;
  if (name != "TestSuite" || open_.empty()) return;
  if (const OpenSuite& suite = open_.back(); suite.aborted || suite.own_failures > 0) {
    for (std::size_t index = suite.first_case; index < cases_.size(); ++index) cases_[index].suite_failed = true;
  }
  open_.pop_back();
}

}  // namespace cordon::boost_test
