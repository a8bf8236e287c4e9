#include "frameworks/gtest/listing.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <istream>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "frameworks/line_splitter.hpp"
#include "frameworks/numbers.hpp"
#include "isolation/text.hpp"

namespace cordon::gtest {
namespace {

// Names are bytes. GoogleTest writes a high one raw, or as \u00XX, by the sign of `char`. Reading the
// listing as Latin-1 takes both.
void append_as_utf8(std::string_view latin1, std::string& text) {
  for (const char byte : latin1) {
    const auto code = static_cast<unsigned char>(byte);
    if (code >= 0x80) text += static_cast<char>(0xc0 | code >> 6);
    text += static_cast<char>(code >= 0x80 ? code & 0xbf : code);
  }
}

std::string utf8_to_latin1(std::string_view text) {
  std::string bytes;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const auto code = static_cast<unsigned char>(text[index]);
    bytes +=
        code < 0x80 || index + 1 == text.size() ? text[index] : static_cast<char>(code << 6 | (text[++index] & 0x3f));
  }
  return bytes;
}

// Turns the listing into valid JSON a line at a time, so that a large one is not copied.
class MendedListing final : public std::streambuf {
 public:
  explicit MendedListing(std::string_view json) : rest_(json) {}

 private:
  int_type underflow() override {
    if (rest_.empty()) return traits_type::eof();
    const std::string_view line = rest_.substr(0, std::min(rest_.find('\n'), rest_.size() - 1) + 1);
    rest_.remove_prefix(line.size());
    // GoogleTest writes numbers by the program's locale. Each key has a line of its own.
    const std::size_t value = line.find("\": ") + 3;
    const bool has_number = value >= 3 && value < line.size() && line[value] >= '0' && line[value] <= '9';
    line_.clear();
    append_as_utf8(has_number ? line.substr(0, value) : line, line_);
    if (has_number) line_.append(ungrouped(line.substr(value))).append(line.ends_with(",\n") ? ",\n" : "\n");
    setg(line_.data(), line_.data(), line_.data() + line_.size());
    return traits_type::to_int_type(line_.front());
  }

  std::string_view rest_;
  std::string line_;
};

// Objects nest as program, suite, case.
class Collector final : public nlohmann::json::json_sax_t {
 public:
  std::vector<ListedCase> cases;
  bool has_suites = false;
  std::uint64_t total = 0;  // with those that the filter leaves out

  bool start_object(std::size_t /*size*/) override {
    if (++depth_ == case_depth) cases.push_back({{suite_ + ".", suite_}});
    return true;
  }
  bool end_object() override { return --depth_ >= 0; }
  bool key(std::string& name) override {
    key_ = name;
    has_suites |= name == "testsuites";
    return name != "status";  // this is a result: the program ran its cases
  }
  bool string(std::string& text) override {
    if (depth_ == case_depth - 1 && key_ == "name") suite_ = utf8_to_latin1(text);
    if (depth_ == case_depth && key_ == "name") cases.back().id.name += utf8_to_latin1(text);
    if (depth_ == case_depth && key_ == "file") cases.back().file = utf8_to_latin1(text);
    return true;
  }
  bool number_unsigned(std::uint64_t number) override {
    if (depth_ == 1 && key_ == "tests") total = number;
    if (depth_ == case_depth && key_ == "line") cases.back().line = static_cast<std::uint32_t>(number);
    return true;
  }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(std::int64_t /*number*/) override { return true; }
  bool number_float(double /*number*/, const std::string& /*text*/) override { return true; }
  bool binary(nlohmann::json::binary_t& /*bytes*/) override { return true; }
  bool start_array(std::size_t /*size*/) override { return true; }
  bool end_array() override { return true; }
  bool parse_error(std::size_t /*place*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  static constexpr int case_depth = 3;
  int depth_ = 0;
  std::string key_;
  std::string suite_;
};

bool is_disabled(const CaseId& id) {
  const auto marked = [](std::string_view part) { return part.starts_with("DISABLED_") || holds(part, "/DISABLED_"); };
  return marked(suite_of(id)) || marked(std::string_view(id.name).substr(suite_of(id).size() + 1));
}

// Counts what each pattern matches among all enabled cases, since cordon's filter replaces the user's.
void count_matches(const std::vector<ListedCase*>& enabled) {
  std::unordered_map<std::string_view, std::uint32_t> namesakes(enabled.size());
  for (ListedCase* listed : enabled) listed->id.match = namesakes[listed->id.name]++;
  for (ListedCase* listed : enabled) {
    CaseId& id = listed->id;
    id.matches = namesakes[id.name];
    if (const std::string pattern = pattern_for(id.name); pattern.find('?') != std::string::npos) {
      const Glob glob = glob_of(pattern);
      id.matches = 0;
      for (const ListedCase* other : enabled) {
        if (other == listed) id.match = id.matches;
        if (other->id.name.size() == pattern.size() && glob_matches(glob, other->id.name)) ++id.matches;
      }
    }
    if (id.matches > 1) listed->availability = Availability::runs_alone;
  }
}

void count_positions(const std::vector<ListedCase*>& enabled) {
  for (std::uint32_t position = 0; position < enabled.size(); ++position) {
    enabled[position]->id.match = position;
    enabled[position]->id.matches = static_cast<std::uint32_t>(enabled.size());
    enabled[position]->availability = Availability::runs_alone;
  }
}

}  // namespace

std::string pattern_for(std::string_view name) {
  std::string pattern(name);
  // Line ends would split a flag file.
  std::ranges::replace_if(
      pattern, [](char byte) { return std::string_view("-:*\n\r").find(byte) != std::string_view::npos; }, '?');
  return pattern;
}

std::optional<Listed> parse_json_listing(std::string_view json) {
  Collector collector;
  MendedListing mended(json);
  std::istream stream(&mended);
  if (!nlohmann::json::sax_parse(stream, &collector) || !collector.has_suites) return std::nullopt;
  const bool is_partial = collector.total > collector.cases.size();
  return Listed{std::move(collector.cases), is_partial};
}

std::optional<Listed> parse_printed_listing(std::string_view out) {
  static const RE2 suite_line(R"(.*?(\S+)\.(?:  # TypeParam = .*)?\n)", RE2::Latin1);
  static const RE2 case_line(R"(  (\S+)(?:  # GetParam\(\) = .*)?\n)", RE2::Latin1);
  // It has run its cases.
  if (holds(out, "[==========]")) return std::nullopt;
  Listed listed{.is_partial = true};
  std::string suite;
  LineSplitter().feed(out, [&](std::string_view text) {
    const re2::StringPiece line(text.data(), text.size());
    if (std::string name; !suite.empty() && RE2::FullMatch(line, case_line, &name)) {
      listed.cases.push_back({{suite + "." + name, suite}});
    } else if (!RE2::FullMatch(line, suite_line, &suite) && !text.starts_with("  ")) {
      suite.clear();
    }
  });
  return listed.cases.empty() ? std::nullopt : std::optional(std::move(listed));
}

void prepare_selection(std::vector<ListedCase>& cases, const Settings& settings, bool selects_by_position) {
  std::vector<ListedCase*> enabled;
  for (ListedCase& listed : cases) {
    if (is_disabled(listed.id) && !settings.runs_disabled) {
      listed.availability = Availability::disabled;
    } else {
      enabled.push_back(&listed);
    }
  }
  selects_by_position ? count_positions(enabled) : count_matches(enabled);
  for (ListedCase& listed : cases) {
    if (settings.filter && !filter_selects(*settings.filter, listed.id.name)) {
      listed.availability = Availability::filtered;
    }
  }
}

}  // namespace cordon::gtest
