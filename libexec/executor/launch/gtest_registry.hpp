// GoogleTest's lists of suites and cases, as they lie in a fork server's memory. They are found by their shape
// and checked by their names, so that an unknown version steps down instead of going wrong.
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

  // The server must stand at its fork point. Returns words that complete "its start-up ...", on failure.
  std::string_view read(pid_t server, const CaseId& first, journal::Gtest& gtest);
  // Tells the preload which case is next. False when the registry does not show it beyond doubt.
  bool choose(const CaseId& id, journal::Gtest& gtest) const;

 private:
  struct Place {
    Address suite;
    Address cases;  // the suite's vector
    Address test;
  };

  bool read_suite(ProcessMemory& memory, Address suite);

  std::unordered_map<std::string, std::vector<Place>> by_name_;
  std::string own_filter_ = "*";  // that `main` has put in place of cordon's
};

}  // namespace cordon
