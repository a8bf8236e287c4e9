// What can be learned from a report that the program chose for itself: printed, or written to a file of its own.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cordon {

// How a framework's own reporters word things: RE2 patterns, in which ^ and $ match at each line. JUnit XML is
// understood for all frameworks.
struct ReportWording {
  std::string begun;  // shows that totals must follow
  // The totals.
  std::string none_ran;
  std::string some_failed;
  std::string none_failed;
  // The first group that captures anything is the case's name.
  std::string failure;
  std::string skip;
};

struct OwnReport {
  enum class Totals : std::uint8_t {
    missing,
    none_ran,
    uncounted,  // nothing failed, in a report that may leave out cases which check nothing
    none_failed,
    some_failed,
  };
  struct Remark {
    std::string name;  // of a case, perhaps wrapped, or with sections after it; empty when the report gives none
    std::string text;
  };

  bool begun = false;
  Totals totals = Totals::missing;
  std::string totals_line;
  std::vector<Remark> failures;  // expected ones may be among them
  std::vector<Remark> skips;
};

// The last totals count, since a case may run other test programs and print what they say.
OwnReport parse_own_report(std::string text, const ReportWording& wording);

}  // namespace cordon
