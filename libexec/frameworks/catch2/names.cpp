#include "frameworks/catch2/names.hpp"

#include <fmt/format.h>

#include <charconv>
#include <unordered_map>
#include <vector>

#include "isolation/text.hpp"

namespace cordon::catch2 {
namespace {

bool has_wildcard(std::string_view key) { return key.starts_with('*') || key.ends_with('*'); }

// A star at either end cannot be escaped, but one more beside it makes it literal.
std::string pattern_for(std::string_view key) {
  std::string pattern = "\"";
  // Matching ignores outer spaces. Without one, these would be an exclusion and no pattern at all.
  if (key.starts_with("exclude:") || key.empty()) pattern += ' ';
  if (key.starts_with('*')) pattern += '*';
  for (const char byte : key) {
    if (std::string_view("\\,[]\"~").find(byte) != std::string_view::npos) pattern += '\\';
    pattern += byte;
  }
  if (key.ends_with('*')) pattern += '*';
  return pattern + '"';
}

bool wildcard_finds(std::string_view key, std::string_view other) {
  if (!key.starts_with('*')) return other.starts_with(key);
  return key.ends_with('*') ? holds(other, key) : other.ends_with(key);
}

// The other names that the pattern matches are longer, so excluding them does not exclude this one.
std::string spec_for(const std::string& key, const std::vector<std::string>& keys) {
  std::string spec = pattern_for(key);
  if (!has_wildcard(key)) return spec;
  for (const std::string& other : keys) {
    if (other != key && wildcard_finds(key, other)) spec += '~' + pattern_for(other);
  }
  return spec;
}

}  // namespace

std::string with_bytes_restored(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    unsigned char code = 0;
    const bool is_escape = text.starts_with("\\x") && text.size() >= 4 &&
                           std::from_chars(text.data() + 2, text.data() + 4, code, 16).ptr == text.data() + 4 &&
                           (code < ' ' || code > '~');
    bytes += is_escape ? static_cast<char>(code) : text.front();
    text.remove_prefix(is_escape ? 4 : 1);
  }
  return bytes;
}

std::string reported_name(std::string_view name) { return with_bytes_restored(trimmed(name)); }

void assign_selectors(std::span<ListedCase> cases, Version version, bool ignores_spec) {
  std::vector<std::string> keys;
  std::unordered_map<std::string, std::uint32_t> twins(cases.size());
  for (ListedCase& listed : cases) listed.id.match = twins[keys.emplace_back(lower_case(trimmed(listed.id.name)))]++;

  for (std::uint32_t index = 0; index < cases.size(); ++index) {
    ListedCase& listed = cases[index];
    const std::string& key = keys[index];
    listed.id.matches = twins[key];
    // Version 3 lists in XML, where \x may stand for another byte. But it can select by place.
    const bool by_place =
        version == Version::three && (ignores_spec || listed.id.matches > 1 || has_wildcard(key) || holds(key, "\\x"));
    const std::string_view file_name = std::string_view(listed.file).substr(listed.file.rfind('/') + 1);
    listed.id.selector = fmt::format("{}/{}/{}", listed.line, file_name, by_place ? "*" : spec_for(key, keys));
    if (by_place) {
      listed.id.match = index;
      listed.id.matches = static_cast<std::uint32_t>(cases.size());
      listed.availability = Availability::runs_alone;
    } else if (ignores_spec) {
      listed.availability = Availability::unselectable;
    } else if (listed.id.matches > 1) {
      listed.availability = Availability::runs_alone;  // with its namesakes, whose results are ignored
    }
  }
}

std::string_view spec_of(const CaseId& id) {
  return std::string_view(id.selector).substr(line_of(id).size() + file_name_of(id).size() + 2);
}

std::string_view line_of(const CaseId& id) { return std::string_view(id.selector).substr(0, id.selector.find('/')); }

std::string_view file_name_of(const CaseId& id) {
  const std::string_view rest = std::string_view(id.selector).substr(line_of(id).size() + 1);
  return rest.substr(0, rest.find('/'));
}

}  // namespace cordon::catch2
