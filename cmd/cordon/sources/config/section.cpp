#include "sources/config/section.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <set>

#include "base/quantities.hpp"
#include "isolation/descriptor.hpp"

namespace cordon {
namespace {

constexpr std::uintmax_t largest_file = std::uintmax_t{16} << 20;

std::size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<std::size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : left) {
    std::size_t diagonal = row[0]++;
    for (std::size_t place = 1; place < row.size(); ++place) {
      const std::size_t replaced = diagonal + (letter == right[place - 1] ? 0 : 1);
      diagonal = std::exchange(row[place], std::min({replaced, row[place] + 1, row[place - 1] + 1}));
    }
  }
  return row.back();
}

// One key that starts with the other, as "args" and "arguments" nearly do, is nearer than its length suggests.
std::pair<bool, std::size_t> distance(std::string_view typed, std::string_view known) {
  const std::size_t edits = edit_distance(typed.substr(0, 100), known);
  return {edits > 2 && typed.substr(0, 3) != known.substr(0, 3), edits};
}

// toml++ limits the nesting of values but not the parts of a dotted key, and it recurses through both.
void refuse_long_keys(const std::filesystem::path& file, const std::string& text) {
  static const RE2 long_key(R"re((?m)((?:^(?:\xef\xbb\xbf)?|[\[{,])[ \t]*))re"
                            R"re((?:(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*\.[ \t]*){32})re",
                            RE2::Latin1);
  re2::StringPiece start;
  if (!RE2::PartialMatch(text, long_key, &start)) return;
  const auto line = 1 + std::count(text.data(), start.data(), '\n');
  throw UsageError(fmt::format("{}:{}: a dotted key may have at most 32 parts", file.string(), line));
}

}  // namespace

struct Section::Table {
  std::shared_ptr<const toml::table> document;
  const toml::table& table;
  std::string file;
  std::set<std::string, std::less<>> known;

  const toml::node* ask(std::string_view key) {
    known.emplace(key);
    return table.get(key);
  }

  [[nodiscard]] Section inner(const toml::table& child) const {
    return Section(std::make_shared<Table>(Table{document, child, file}));
  }
};

Section Section::parse(const std::filesystem::path& file) {
  std::error_code error;
  const std::uintmax_t size = file_size(file, error);
  if (!error && size > largest_file) throw UsageError(fmt::format("{} is larger than 16 MiB", file.string()));
  const auto text = read_file(file);
  if (!text) throw UsageError(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)));
  refuse_long_keys(file, *text);
  try {
    auto document = std::make_shared<const toml::table>(toml::parse(*text));
    return Section(std::make_shared<Table>(Table{document, *document, file}));
  } catch (const toml::parse_error& mistake) {
    throw UsageError(fmt::format("{}:{}: {}", file.string(), mistake.source().begin.line, mistake.description()));
  }
}

std::string Section::place_of(std::string_view key) const {
  const toml::node* const node = table_->table.get(key);
  const auto line = (node != nullptr ? node->source() : table_->table.source()).begin.line;
  return fmt::format("{}:{}", table_->file, line);
}

void Section::refuse(std::string_view key, std::string_view why) const {
  throw UsageError(fmt::format("{}: {}{}{}", place_of(key), key, key.empty() ? "" : ": ", why));
}

void Section::refuse_unknown_keys() const {
  const auto& known = table_->known;
  for (const std::string& key : keys()) {
    if (known.contains(key)) continue;
    const auto nearest = std::ranges::min_element(known, {}, [&](const auto& one) { return distance(key, one); });
    refuse(key, fmt::format("unknown key; the nearest known one is '{}'", *nearest));
  }
}

std::vector<std::string> Section::keys() const {
  std::vector<std::string> names;
  for (const auto& [key, value] : table_->table) names.emplace_back(key.str());
  return names;
}

bool Section::holds_text(std::string_view key) const { return table_->table[key].is_string(); }

bool Section::holds_flag(std::string_view key) const { return table_->table[key].is_boolean(); }

std::optional<std::string> Section::text(std::string_view key) {
  const toml::node* const node = table_->ask(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_string()) refuse(key, "expected a string in quotes");
  if (node->as_string()->get().find('\0') != std::string::npos) refuse(key, "a zero byte cannot be passed on");
  return node->as_string()->get();
}

std::optional<bool> Section::flag(std::string_view key) {
  const toml::node* const node = table_->ask(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_boolean()) refuse(key, "expected true or false");
  return node->as_boolean()->get();
}

std::optional<std::uint32_t> Section::number(std::string_view key, std::uint32_t least, std::uint32_t most) {
  const toml::node* const node = table_->ask(key);
  if (node == nullptr) return std::nullopt;
  const std::int64_t value = node->is_integer() ? node->as_integer()->get() : -1;
  if (value < least || value > most) refuse(key, fmt::format("expected a whole number from {} to {}", least, most));
  return static_cast<std::uint32_t>(value);
}

std::optional<Duration> Section::duration(std::string_view key) {
  const toml::node* const node = table_->ask(key);
  if (node == nullptr) return std::nullopt;
  const std::string written = node->is_number() ? fmt::format("{:f}", node->value_or(-1.0)) : *text(key);
  return at_key(key, [&] { return parse_duration(written); });
}

std::optional<std::uint64_t> Section::size(std::string_view key, std::uint64_t (*reader)(std::string_view)) {
  const toml::node* const node = table_->ask(key);
  if (node == nullptr) return std::nullopt;
  const std::string written = node->is_integer() ? std::to_string(node->value_or(std::int64_t{0})) : *text(key);
  return at_key(key, [&] { return reader(written); });
}

std::optional<std::vector<std::string>> Section::texts(std::string_view key) {
  const toml::node* const node = table_->ask(key);
  if (node == nullptr) return std::nullopt;
  if (node->is_string()) return std::vector{*text(key)};
  if (!node->is_array()) refuse(key, "expected an array of strings");
  std::vector<std::string> all;
  for (const toml::node& element : *node->as_array()) {
    if (!element.is_string()) refuse(key, "expected an array of strings, each in quotes");
    all.push_back(element.as_string()->get());
  }
  return all;
}

std::vector<std::vector<std::string>> Section::commands(std::string_view key) {
  constexpr std::string_view expectation = "expected an array of commands, each a string or an array of strings";
  const toml::node* const node = table_->ask(key);
  if (node == nullptr) return {};
  if (!node->is_array() || node->as_array()->empty()) refuse(key, expectation);
  const auto word = [&](const toml::node& item) {
    if (!item.is_string()) refuse(key, expectation);
    if (item.as_string()->get().find('\0') != std::string::npos) refuse(key, "a zero byte cannot be passed on");
    return item.as_string()->get();
  };
  std::vector<std::vector<std::string>> all;
  for (const toml::node& command : *node->as_array()) {
    if (!command.is_array()) {
      all.push_back({"/bin/sh", "-c", word(command)});
      continue;
    }
    std::vector<std::string>& words = all.emplace_back();
    for (const toml::node& item : *command.as_array()) words.push_back(word(item));
    if (words.empty()) refuse(key, "a command is empty");
  }
  return all;
}

std::optional<Section> Section::section(std::string_view key) {
  const toml::node* const node = table_->ask(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_table()) refuse(key, "expected a table");
  return table_->inner(*node->as_table());
}

std::vector<Section> Section::sections(std::string_view key) {
  const toml::node* const node = table_->ask(key);
  if (node == nullptr) return {};
  if (node->is_table()) return {table_->inner(*node->as_table())};
  if (!node->is_array_of_tables()) refuse(key, fmt::format("expected tables, each headed [[{}]]", key));
  std::vector<Section> all;
  for (const toml::node& element : *node->as_array()) all.push_back(table_->inner(*element.as_table()));
  return all;
}

}  // namespace cordon
