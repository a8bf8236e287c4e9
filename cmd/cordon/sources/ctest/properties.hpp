// Turns a CTest test's properties into an entry's settings.
#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>

#include "model/entry.hpp"
#include "sources/ctest/listing.hpp"

namespace cordon::ctest {

class PropertyReader {
 public:
  // `timeout` is for tests without one of their own. The listing must outlive the reader.
  PropertyReader(std::filesystem::path tree, const Listing& listing, Duration timeout);

  // All but its suite, its place among the others, and whether it was discovered.
  Entry entry_for(const Test& test);
  [[nodiscard]] const Words& notices() const { return notices_; }

 private:
  void read_environment(const Test& test, Entry& entry) const;
  void read_timeouts(const Test& test, Entry& entry);
  void read_expectation(const Test& test, Entry& entry);
  void defer_checks(const Test& test, Entry& entry) const;
  void notice_unhonoured(const Test& test);
  const std::string& translated(const Test& test, const std::string& pattern);

  std::filesystem::path tree_;
  const Listing& listing_;
  Duration timeout_;
  std::shared_ptr<const Environment> environment_;  // ctest's own
  std::unordered_map<std::string, std::string> translations_;
  std::set<std::string> unhonoured_;
  Words notices_;
};

// As in ctest, text that is not a number counts as zero. So does a negative number.
Duration seconds_in(const std::string& text);

}  // namespace cordon::ctest
