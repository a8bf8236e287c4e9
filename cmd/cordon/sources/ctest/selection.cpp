#include "sources/ctest/selection.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <set>
#include <unordered_set>

#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "isolation/descriptor.hpp"
#include "sources/ctest/command.hpp"
#include "sources/ctest/regex.hpp"

namespace cordon::ctest {
namespace {

namespace fs = std::filesystem;
using Chosen = std::vector<bool>;

constexpr std::string_view failure_log = "LastTestsFailed";

fs::path log_folder(const fs::path& tree) { return tree / "Testing" / "Temporary"; }

// Unlike first_line, this ends at a lone carriage return too.
std::string_view until_line_end(std::string_view text) { return text.substr(0, text.find_first_of("\r\n")); }

// The patterns of one option. Empty ones do not count.
class Patterns {
 public:
  Patterns(std::string_view option, const Words& patterns, std::size_t most_groups) {
    for (const std::string& pattern : patterns) {
      if (pattern.empty()) continue;
      const Translation translation = translate_regex(pattern, most_groups);
      if (!translation.error.empty()) {
        throw UsageError(
            fmt::format("{} `{}` is not a CMake regular expression: {}", option, pattern, translation.error));
      }
      compiled_.push_back(std::make_unique<RE2>(translation.re2, RE2::Latin1));
    }
  }

  [[nodiscard]] bool empty() const { return compiled_.empty(); }
  [[nodiscard]] bool any_matches(const std::string& text) const {
    return std::ranges::any_of(compiled_, [&](const auto& re) { return RE2::PartialMatch(text, *re); });
  }
  [[nodiscard]] bool each_matches_one_of(const Words& texts) const {
    return std::ranges::all_of(compiled_, [&](const auto& re) {
      return std::ranges::any_of(texts, [&](const auto& text) { return RE2::PartialMatch(text, *re); });
    });
  }

 private:
  std::vector<std::unique_ptr<RE2>> compiled_;
};

// Without a byte order mark, line ends and blank lines.
Words lines_in(std::string_view option, const fs::path& file) {
  std::error_code error;
  const auto text = is_directory(file, error) ? std::nullopt : read_file(file);
  if (!text)
    throw UsageError(fmt::format("{}: cannot read {}; a relative path starts in the tree", option, file.string()));
  constexpr std::string_view mark = "\xef\xbb\xbf";
  Words lines;
  for (const std::string& line : split(text->substr(text->starts_with(mark) ? mark.size() : 0), "\n")) {
    if (until_line_end(line).find_first_not_of(" \t") != std::string::npos) lines.emplace_back(until_line_end(line));
  }
  return lines;
}

// --tests-from-file and --exclude-from-file.
class NameLists {
 public:
  NameLists(const fs::path& tree, const CtestOptions& options) {
    if (!options.names_file.empty()) wanted_ = names_in("--tests-from-file", tree / options.names_file);
    if (!options.excluded_names_file.empty())
      unwanted_ = names_in("--exclude-from-file", tree / options.excluded_names_file);
  }

  [[nodiscard]] bool allow(const std::string& name) const {
    return (!wanted_ || wanted_->contains(name)) && !unwanted_.contains(name);
  }
  // A misspelt name would leave its test out in silence.
  void notice_unknown(CtestTree& tree) const {
    if (!wanted_) return;
    Names unknown = *wanted_;
    for (const std::string& name : tree.ctest_names) unknown.erase(name);
    if (unknown.empty()) return;
    tree.notices.push_back(fmt::format("--tests-from-file: no test is named `{}`{}", *unknown.begin(),
                                       unknown.size() > 1 ? fmt::format(" (and {} more)", unknown.size() - 1) : ""));
  }

 private:
  using Names = std::set<std::string>;

  static Names names_in(std::string_view option, const fs::path& file) {
    const Words lines = lines_in(option, file);
    return {lines.begin(), lines.end()};
  }

  std::optional<Names> wanted_;
  Names unwanted_;
};

std::string numbers_from(const fs::path& tree, const std::string& given) {
  constexpr std::string_view allowed = "0123456789,.- \t\r\n";
  if (given.find_first_not_of(allowed) == std::string::npos) return given;
  const Words lines = lines_in("-I", tree / given);
  if (!lines.empty() && lines.front().find_first_not_of(allowed) == std::string::npos) return lines.front();
  throw UsageError(fmt::format("-I: {} does not start with start,end,stride,number...", (tree / given).string()));
}

// "start,end,stride,number,number...", where any part may be empty.
class Numbers {
 public:
  explicit Numbers(const std::string& text) {
    const Words parts = split(text, ",");
    for (std::size_t place = 0; place < parts.size(); ++place) {
      if (until_line_end(parts[place]).empty()) continue;
      const long number = std::strtol(parts[place].c_str(), nullptr, 10);
      if (place == 0) start_ = number;
      if (place == 1) end_ = number;
      if (place == 2) stride_ = number;
      if (place > 2) listed_.insert(number);
    }
  }

  [[nodiscard]] bool hold(long number) const {
    return listed_.contains(number) ||
           (stride_ > 0 && number >= start_ && number <= end_.value_or(number) && (number - start_) % stride_ == 0);
  }

 private:
  long start_ = 1;
  std::optional<long> end_;
  long stride_ = 1;
  std::unordered_set<long> listed_;
};

// A dashboard run puts its tag in the log's name.
std::optional<std::string> newest_failure_log(const fs::path& folder) {
  std::optional<fs::directory_entry> newest;
  std::error_code error;
  for (const fs::directory_entry& file : fs::directory_iterator(log_folder(folder), error)) {
    if (!file.path().filename().string().starts_with(failure_log)) continue;
    if (!newest || file.last_write_time(error) > newest->last_write_time(error)) newest = file;
  }
  return newest ? read_file(newest->path()) : std::nullopt;
}

// Lines are "number:name". The name decides, since numbers shift as tests come and go; a number tells namesakes apart.
Chosen failed_last_time(const std::string& log, const Words& names) {
  Chosen chosen(names.size());
  std::unordered_set<std::string> moved;
  for (const std::string& line : split(log, "\n")) {
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    const std::string_view name = until_line_end(std::string_view(line).substr(colon + 1));
    const std::size_t index = std::strtoul(line.c_str(), nullptr, 10) - 1;
    if (index < names.size() && until_line_end(names[index]) == name) {
      chosen[index] = true;
    } else {
      moved.emplace(name);
    }
  }
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (moved.contains(std::string(until_line_end(names[index])))) chosen[index] = true;
  }
  return chosen;
}

}  // namespace

void select_entries(CtestTree& tree, const fs::path& folder, const CtestOptions& options, std::size_t most_groups) {
  const Patterns include("-R", {options.include}, most_groups);
  const Patterns exclude("-E", {options.exclude}, most_groups);
  const Patterns labels("-L", options.labels, most_groups);
  const Patterns excluded_labels("-LE", options.excluded_labels, most_groups);
  const Patterns unwanted_setups("the fixture filter", options.unwanted_setups, most_groups);
  const Patterns unwanted_cleanups("the fixture filter", options.unwanted_cleanups, most_groups);
  const Numbers numbers(numbers_from(folder, options.numbers));
  const NameLists lists(folder, options);
  lists.notice_unknown(tree);

  Chosen failed(tree.entries.size(), true);
  if (options.rerun_failed) {
    if (const auto log = newest_failure_log(folder)) {
      failed = failed_last_time(*log, tree.ctest_names);
    } else {
      tree.notices.emplace_back("--rerun-failed found no record of a failure, so every test runs, as under ctest");
    }
  }

  long known = 0;
  long matching = 0;
  for (std::size_t index = 0; index < tree.entries.size(); ++index) {
    Entry& entry = tree.entries[index];
    const std::string& name = tree.ctest_names[index];
    const bool excluded = exclude.any_matches(name);
    // With no -R beside it, -E makes ctest forget a test: it has no number, and no fixture brings it back.
    if (excluded && include.empty()) {
      entry.fixtures = {};
    } else {
      const bool matches = !excluded && (include.empty() || include.any_matches(name)) &&
                           labels.each_matches_one_of(entry.tags) &&
                           (excluded_labels.empty() || !excluded_labels.each_matches_one_of(entry.tags));
      ++known;
      matching += matches ? 1 : 0;
      const bool chosen = options.numbers_add ? matches || numbers.hold(known) : matches && numbers.hold(matching);
      if (options.rerun_failed ? failed[index] : chosen && lists.allow(name)) continue;
      entry.runs_if_left_over = options.rerun_failed;
    }
    std::erase_if(entry.fixtures.sets_up, [&](const auto& fixture) { return unwanted_setups.any_matches(fixture); });
    std::erase_if(entry.fixtures.cleans_up,
                  [&](const auto& fixture) { return unwanted_cleanups.any_matches(fixture); });
    // A fixture may still bring it back, and must then find it as it was.
    if (entry.state != Entry::State::runs) {
      entry.on_turn = [state = entry.state, reason = entry.reason](Entry& due) {
        due.state = state;
        due.reason = reason;
      };
    }
    entry.state = Entry::State::filtered;
    entry.reason = options.rerun_failed ? "it did not fail last time" : "it is not selected";
  }
}

}  // namespace cordon::ctest

namespace cordon {

void record_failed_tests(const std::filesystem::path& folder, const CtestTree& tree, const std::vector<bool>& failed) {
  if (std::find(failed.begin(), failed.end(), true) == failed.end()) return;
  const std::filesystem::path path = ctest::log_folder(folder) / fmt::format("{}.log", ctest::failure_log);
  std::error_code error;
  create_directories(path.parent_path(), error);
  std::ofstream log(path);
  for (std::size_t index = 0; index < failed.size(); ++index) {
    if (failed[index]) log << index + 1 << ':' << ctest::until_line_end(tree.ctest_names[index]) << '\n';
  }
  if (!log.flush()) throw_system_error(fmt::format("writing {}", path.string()));
}

}  // namespace cordon
