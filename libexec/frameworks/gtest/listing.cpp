#include "frameworks/gtest/listing.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "frameworks/glob.hpp"

namespace cordon::gtest {
namespace {

// Names are bytes. GoogleTest writes a high one raw, or as \u00XX, by the sign of `char`. Reading the
// listing as Latin-1 takes both.
std::string latin1_to_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for (const char byte : bytes) {
    const auto code = static_cast<unsigned char>(byte);
    if (code >= 0x80) text += static_cast<char>(0xc0 | code >> 6);
    text += static_cast<char>(code >= 0x80 ? code & 0xbf : code);
  }
  return text;
}

std::string utf8_to_latin1(std::string_view text) {
  std::string bytes;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const auto code = static_cast<unsigned char>(text[index]);
    bytes += code < 0x80 ? text[index] : static_cast<char>(code << 6 | (text[++index] & 0x3f));
  }
  return bytes;
}

// Objects nest as program, suite, case.
class Collector final : public nlohmann::json::json_sax_t {
 public:
  std::vector<ListedCase> cases;
  bool has_suites = false;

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
  const auto marked = [](std::string_view part) {
    return part.starts_with("DISABLED_") || part.find("/DISABLED_") != std::string_view::npos;
  };
  return marked(suite_of(id)) || marked(std::string_view(id.name).substr(suite_of(id).size() + 1));
}

// Among the cases that GoogleTest would run, whatever the user's filter, which cordon's own replaces.
void count_matches(const std::vector<ListedCase*>& enabled) {
  std::unordered_map<std::string_view, std::uint32_t> namesakes(enabled.size());
  for (ListedCase* listed : enabled) listed->id.match = namesakes[listed->id.name]++;
  for (ListedCase* listed : enabled) {
    CaseId& id = listed->id;
    id.matches = namesakes[id.name];
    if (const std::string pattern = pattern_for(id.name); pattern.find('?') != std::string::npos) {
      id.matches = 0;
      for (const ListedCase* other : enabled) {
        if (other == listed) id.match = id.matches;
        if (other->id.name.size() == pattern.size() && glob_matches(pattern, other->id.name)) ++id.matches;
      }
    }
    if (id.matches > 1) listed->availability = Availability::runs_alone;
  }
}

}  // namespace

std::string pattern_for(std::string_view name) {
  std::string pattern(name);
  // Line ends would split a flag file.
  std::replace_if(
      pattern.begin(), pattern.end(),
      [](char byte) { return std::string_view("-:*\n\r").find(byte) != std::string_view::npos; }, '?');
  return pattern;
}

std::optional<std::vector<ListedCase>> parse_listing(std::string_view json, const Settings& settings) {
  Collector collector;
  if (!nlohmann::json::sax_parse(latin1_to_utf8(json), &collector) || !collector.has_suites) return std::nullopt;
  std::vector<ListedCase*> enabled;
  for (ListedCase& listed : collector.cases) {
    if (is_disabled(listed.id) && !settings.runs_disabled) {
      listed.availability = Availability::disabled;
    } else {
      enabled.push_back(&listed);
    }
  }
  count_matches(enabled);
  for (ListedCase& listed : collector.cases) {
    if (settings.filter && !filter_selects(*settings.filter, listed.id.name)) {
      listed.availability = Availability::filtered;
    }
  }
  return std::move(collector.cases);
}

}  // namespace cordon::gtest
