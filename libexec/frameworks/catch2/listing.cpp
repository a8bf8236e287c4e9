#include "frameworks/catch2/listing.hpp"

#include <re2/re2.h>

#include <pugixml.hpp>

#include "frameworks/catch2/names.hpp"
#include "frameworks/numbers.hpp"
#include "isolation/text.hpp"

namespace cordon::catch2 {
namespace {

std::vector<std::string> tags_in(std::string_view text) {
  std::vector<std::string> tags;
  for (std::size_t open = text.find('['); open != std::string_view::npos;) {
    const std::size_t close = text.find(']', open);
    if (close == std::string_view::npos) break;
    tags.emplace_back(text.substr(open + 1, close - open - 1));
    open = text.find('[', close);
  }
  return tags;
}

// Catch2 breaks a line beside punctuation, or else at a space, which it drops.
std::string unwrapped(std::string_view text) {
  static const RE2 beside_punctuation(R"(([\])}>.,:;*+\-=&/\\])\n *|\n *([\[({<|]))", RE2::Latin1);
  static const RE2 at_space("\n *", RE2::Latin1);
  std::string joined(text);
  RE2::GlobalReplace(&joined, beside_punctuation, "\\1\\2");
  RE2::GlobalReplace(&joined, at_space, " ");
  return joined;
}

// Wrapping adds and drops hyphens and blanks. A locale may add the others to a line's number.
bool is_filler(char byte) {
  return std::string_view("-.,'_\xa0").find(byte) != std::string_view::npos ||
         blanks.find(byte) != std::string_view::npos;
}

// How much of `wrapped` is `text`, if it starts so.
std::optional<std::size_t> wrapped_size(std::string_view wrapped, std::string_view text) {
  std::size_t size = 0;
  for (const char byte : text) {
    if (is_filler(byte)) continue;
    while (size < wrapped.size() && is_filler(wrapped[size])) ++size;
    if (size == wrapped.size() || wrapped[size++] != byte) return std::nullopt;
  }
  return size;
}

// The unwrapped listing quotes a name that starts with #. Only the wrapped one shows if the quotes are in the name.
std::optional<std::size_t> match_heading(std::string_view wrapped, ListedCase& listed) {
  std::string& name = listed.id.name;
  const std::string place = listed.file + ":" + std::to_string(listed.line);
  std::optional<std::size_t> size = wrapped_size(wrapped, name + place);
  if (size || !name.starts_with("\"#") || !name.ends_with('"')) return size;
  std::string bare = name.substr(1, name.size() - 2);
  size = wrapped_size(wrapped, bare + place);
  if (size) name = std::move(bare);
  return size;
}

// Only the wrapped listing has tags. Each entry is a name, a place, a description without brackets, and the tags.
bool add_tags(Cases& cases, std::string_view wrapped) {
  ListedCase* previous = nullptr;
  for (ListedCase& listed : cases) {
    std::size_t start = 0;
    std::optional<std::size_t> size;
    while (start != std::string_view::npos && !(size = match_heading(wrapped.substr(start), listed))) {
      start = wrapped.find('\n', start + 1);
    }
    if (!size) return false;
    if (previous != nullptr) previous->tags = tags_in(unwrapped(wrapped.substr(0, start)));
    wrapped.remove_prefix(start + *size);
    previous = &listed;
  }
  if (previous != nullptr) previous->tags = tags_in(unwrapped(wrapped));
  return true;
}

std::optional<Cases> parse_names(re2::StringPiece text, std::size_t count) {
  static const RE2 entry(R"(((?s).*?)\t@([^\t\n]*):()" + grouped_number + ")\n", RE2::Latin1);
  Cases cases;
  while (cases.size() < count) {
    ListedCase& listed = cases.emplace_back();
    std::string line;
    if (!RE2::Consume(&text, entry, &listed.id.name, &listed.file, &line)) return std::nullopt;
    listed.line = value_of(line);
  }
  return cases;
}

// The heading and the count set the listing apart from what else the program prints.
bool consume_wrapped_listing(re2::StringPiece& text, std::string& wrapped, std::size_t& count) {
  static const RE2 listing(
      R"((?:Matching|All available) test cases:((?s).*?\n)()" + grouped_number + R"() (?:matching )?test cases?\n\n)",
      RE2::Latin1);
  std::string number;
  if (!RE2::FindAndConsume(&text, listing, &wrapped, &number)) return false;
  count = value_of(number);
  return true;
}

}  // namespace

std::optional<Cases> parse_text_listing(std::string_view out) {
  re2::StringPiece rest(out.data(), out.size());
  std::string wrapped;
  std::size_t count = 0;
  if (!consume_wrapped_listing(rest, wrapped, count)) return std::nullopt;
  std::optional<Cases> cases = parse_names(rest, count);
  if (!cases) return std::nullopt;
  return add_tags(*cases, wrapped) ? cases : std::nullopt;
}

std::optional<Cases> parse_default_listings(std::string_view wrapped_listing, std::string_view names) {
  static const RE2 entry(R"(\n  (\S.*(?:\n    \S.*)*)((?:\n      .*)*))", RE2::Latin1);
  static const RE2 line_breaks("\n *", RE2::Latin1);
  re2::StringPiece rest(wrapped_listing.data(), wrapped_listing.size());
  std::string wrapped;
  std::size_t count = 0;
  if (!consume_wrapped_listing(rest, wrapped, count)) return std::nullopt;
  Cases cases;
  rest = wrapped;
  for (std::string heading, tags; RE2::FindAndConsume(&rest, entry, &heading, &tags);) {
    // The name ends where a line of the heading does. Other text may come before the names.
    std::string_view name;
    for (std::optional<std::size_t> size;
         !size || heading.find_first_not_of("-.,'_", *size) != heading.find('\n', *size);) {
      if (names.empty()) return std::nullopt;
      name = names.substr(0, names.find('\n'));
      names.remove_prefix(std::min(name.size() + 1, names.size()));
      if (name.starts_with("\"#") && name.ends_with('"') && heading.starts_with('#'))
        name = name.substr(1, name.size() - 2);
      size = name.empty() ? std::nullopt : wrapped_size(heading, name);
    }
    std::string place = heading.substr(std::min(heading.find('\n', *wrapped_size(heading, name)), heading.size()));
    RE2::GlobalReplace(&place, line_breaks, "");
    const std::size_t colon = place.rfind(':');
    cases.push_back({.id = {std::string(name)},
                     .file = place.substr(0, colon),
                     .line = value_of(std::string_view(place).substr(colon + 1)),
                     .tags = tags_in(unwrapped(tags))});
  }
  return cases.size() == count ? std::optional(std::move(cases)) : std::nullopt;
}

std::optional<Cases> parse_xml_listing(std::string_view xml) {
  // It may stand among other output.
  constexpr std::string_view closing = "</MatchingTests>";
  xml.remove_prefix(std::min(xml.find("<MatchingTests"), xml.size()));
  const std::size_t end = xml.find(closing);
  xml = xml.substr(0, end != std::string_view::npos ? end + closing.size() : xml.find('>') + 1);
  pugi::xml_document document;
  constexpr unsigned keeping_white_space = pugi::parse_escapes | pugi::parse_ws_pcdata_single;
  if (!document.load_buffer(xml.data(), xml.size(), keeping_white_space, pugi::encoding_utf8)) return std::nullopt;
  const pugi::xml_node root = document.child("MatchingTests");
  if (!root) return std::nullopt;
  Cases cases;
  for (const pugi::xml_node node : root.children("TestCase")) {
    const pugi::xml_node source = node.child("SourceInfo");
    if (!node.child("Name") || !source) return std::nullopt;
    cases.push_back({.id = {node.child_value("Name")},
                     .file = source.child_value("File"),
                     .line = value_of(source.child_value("Line")),
                     .tags = tags_in(node.child_value("Tags"))});
  }
  return cases;
}

}  // namespace cordon::catch2
