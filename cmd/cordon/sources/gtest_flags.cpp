#include "sources/gtest_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/quantities.hpp"
#include "sources/case_options.hpp"

namespace cordon {
namespace {

// Removes every use of the flag, and returns the last one's value.
std::optional<std::string> take_flag(std::vector<std::string>& arguments, const std::string& flag) {
  std::optional<std::string> value;
  std::erase_if(arguments, [&](const std::string& word) {
    if (word != flag && !word.starts_with(flag + "=")) return false;
    value = word.substr(std::min(word.size(), flag.size() + 1));
    return true;
  });
  return value;
}

auto read_value(std::string_view flag, auto read) {
  try {
    return read();
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", flag, error.what()));
  }
}

}  // namespace

std::string take_gtest_flags(std::vector<std::string>& arguments, PolicyChange& policy, std::uint32_t& shuffle_seed) {
  if (const auto count = take_flag(arguments, "--gtest_repeat")) {
    // To GoogleTest, a negative count means for ever.
    const bool is_endless = number_from<int>(*count).value_or(0) < 0;
    read_value("--gtest_repeat", [&] { parse_repeat(is_endless ? "until-fail:1000000" : *count, policy); });
  }
  const auto shuffle = take_flag(arguments, "--gtest_shuffle");
  if (shuffle && shuffle->find_first_of("0fF") != 0) {
    const std::string seed = take_flag(arguments, "--gtest_random_seed").value_or("0");
    if (shuffle_seed == 0)
      shuffle_seed = read_value("--gtest_random_seed", [&] { return seed_from(seed == "0" ? "random" : seed); });
  }
  const auto output = take_flag(arguments, "--gtest_output");
  if (!output) return {};
  const std::string format = output->substr(0, output->find(':'));
  if (format != "xml" && format != "json")
    throw UsageError(fmt::format("--gtest_output: '{}' is neither xml[:PATH] nor json[:PATH]", *output));
  return *output;
}

bool asks_for_own_gtest_report(const Program& program) {
  const auto any_starts_with = [](const std::vector<std::string>& words, std::string_view start) {
    return std::ranges::any_of(words, [&](const std::string& word) { return word.starts_with(start); });
  };
  return program.keep_arguments && (any_starts_with(program.arguments, "--gtest_output") ||
                                    any_starts_with(program.environment, "GTEST_OUTPUT=") ||
                                    any_starts_with(program.environment, "XML_OUTPUT_FILE="));
}

}  // namespace cordon
