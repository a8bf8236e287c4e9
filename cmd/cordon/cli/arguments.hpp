// The command line, parsed.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "report/reports.hpp"
#include "run/runner.hpp"
#include "suite/entry.hpp"

namespace cordon {

struct Arguments {
  enum class Verb : std::uint8_t { run, list };
  Verb verb = Verb::run;
  std::vector<std::string> paths;
  std::vector<std::string> program_arguments;
  std::string framework;
  std::optional<std::string> directory;
  std::optional<std::size_t> jobs;
  std::optional<Duration> timeout;
  std::optional<Duration> grace;
  std::optional<Isolation> isolation;
  std::optional<std::uint32_t> retries;
  std::optional<std::uint32_t> repeat;
  RunOptions run;
  ReportOptions reports;
};

// An exit status instead, when there is nothing more to do, as after --help. Throws UsageError.
std::variant<Arguments, int> parse_arguments(std::span<const std::string> words);

}  // namespace cordon
