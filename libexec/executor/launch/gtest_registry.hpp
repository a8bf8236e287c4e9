// Reads GoogleTest's lists of suites and cases from a fork server's memory. They are found by their layout and
// checked by their names, so an unknown version falls back to a slower route instead of going wrong.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "isolation/program_image.hpp"
#include "isolation/stacks/process_memory.hpp"
#include "preload/journal.hpp"
#include "protocol/messages.hpp"

namespace cordon {

class GtestRegistry {
 public:
  // Tells the preload where the symbols are. Returns why the program cannot fork at the case, if it cannot.
  static std::string_view prepare(const ProgramImage& image, journal::Gtest& gtest);

  // The server must be at its fork point. On failure, returns words that complete "its start-up ...".
  std::string_view read(pid_t server, const CaseId& first, journal::Gtest& gtest);
  // Tells the preload which case is next. False when the lists do not identify the case for certain.
  bool choose(const CaseId& id, journal::Gtest& gtest) const;

 private:
  struct Place {
    Address suite;
    Address cases;  // the suite's vector
    Address test;
  };

  bool read_suite(ProcessMemory& memory, Address suite);

  std::unordered_map<std::string, std::vector<Place>> by_name_;
  std::string own_filter_ = "*";  // the filter that `main` has set in place of cordon's
};

}  // namespace cordon
