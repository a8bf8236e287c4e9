#include "generate/explore/summary.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "report/case_text.hpp"

namespace cordon::exploring {
namespace {

// The name of an internal function may stand in a header by chance, and a public one may belong to a private class.
bool is_undeclared(const Operation& operation) {
  return contains_any(
      operation.obstacle,
      {"was not declared", "undeclared identifier", "implicit declaration", "undeclared function", "is not a member of",
       "no member named", "no type named", "does not name a type", "has not been declared", "is private",
       "is a private", "is protected", "is a protected", "abstract class"});
}

std::string list_text(std::string_view heading, const Obstacles& items) {
  std::string text = items.empty() ? "" : fmt::format("\n{}:\n", heading);
  for (const auto& [name, why] : items) text += fmt::format("  {}: {}\n", printable(name), printable(why));
  return text;
}

std::string findings_text(const Api& api, std::string_view heading, const std::vector<Finding>& findings) {
  std::string text = findings.empty() ? "" : fmt::format("\n{}:\n", heading);
  for (const auto& [bucket, line, example] : findings) {
    text += fmt::format("  bucket {}: {}{}\n    after {}, the last to {}\n", bucket.id, bucket_text(bucket),
                        line.empty() ? "" : ", at " + printable(line), counted(example.sequence.steps.size(), "call"),
                        printable(api.operations[example.sequence.steps.back().operation].function.name));
  }
  return text;
}

}  // namespace

std::string summary_text(const Api& api, Obstacles obstacles, const Settings& settings, const SearchResult& searched,
                         const Findings& findings) {
  Obstacles unreached;
  Obstacles set_aside = findings.set_aside;
  std::size_t reached = 0;
  if (!settings.wanted.empty()) obstacles.clear();
  for (std::size_t index = 0; index < api.operations.size(); ++index) {
    const Operation& operation = api.operations[index];
    if (!operation.is_target || is_undeclared(operation)) continue;
    const std::string name = signature_text(operation.function);
    if (searched.exiting.contains(index)) set_aside.try_emplace(name, "it ends the process by calling exit");
    if (!operation.obstacle.empty()) {
      obstacles[name] = operation.obstacle;
    } else if (searched.reached.contains(index)) {
      ++reached;
    } else {
      unreached[name] =
          operation.handles().empty() ? "the run ended first" : "no sequence made the objects that it needs";
    }
  }
  const auto rate =
      static_cast<std::size_t>(static_cast<double>(searched.sequences) / std::max(seconds_of(searched.time), 1e-3));
  const std::string lists =
      list_text("Could not be called", obstacles) + list_text("Not reached", unreached) +
      list_text("Not counted as faults", set_aside) +
      findings_text(api, "Asserts that reject their caller's arguments, which are not faults", findings.rejections) +
      findings_text(api, "Faults", findings.faults);
  return fmt::format("{}{} in {}, {} a second, with seed {}\nReached {} of {} in {}. {}.\n",
                     lists.empty() ? "" : lists.substr(1) + '\n', counted(searched.calls, "call"),
                     counted(searched.sequences, "sequence"), grouped(rate), settings.seed, grouped(reached),
                     counted(reached + unreached.size() + obstacles.size(), "function"), readable(searched.time),
                     findings.faults.empty() ? "Found no fault" : "Found " + counted(findings.faults.size(), "fault"));
}

}  // namespace cordon::exploring
