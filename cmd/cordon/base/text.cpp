#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <ctime>
#include <filesystem>

namespace cordon {
namespace {

namespace utf = boost::locale::utf;

struct Character {
  utf::code_point code;
  std::size_t bytes;
  bool valid;
};

// An invalid byte is a character of its own.
Character first_character(std::string_view text) {
  const char* next = text.data();
  const utf::code_point code = utf::utf_traits<char>::decode(next, text.data() + text.size());
  if (code == utf::illegal || code == utf::incomplete) return {static_cast<unsigned char>(text.front()), 1, false};
  return {code, static_cast<std::size_t>(next - text.data()), true};
}

bool is_unsafe_above_ascii(utf::code_point code) {
  const bool control = code >= 0x80 && code <= 0x9F;
  const bool direction_mark = code == 0x61C || code == 0x200E || code == 0x200F;
  const bool separator_or_override = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  const bool forbidden_in_xml = code == 0xFFFE || code == 0xFFFF;
  return control || direction_mark || separator_or_override || forbidden_in_xml;
}

std::string escaped(std::string_view bytes, bool keep_layout) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const auto [code, size, valid] = first_character(bytes);
    if ((code >= ' ' && code < 0x7F) || (keep_layout && (code == '\n' || code == '\t'))) {
      text += bytes.front();
    } else if (code == '\r') {
      if (!keep_layout || !bytes.starts_with("\r\n")) text += "\\r";
    } else if (code == '\n' || code == '\t') {
      text += code == '\n' ? "\\n" : "\\t";
    } else if (!valid || code <= 0x7F) {
      text += fmt::format("\\x{:02x}", code);
    } else if (is_unsafe_above_ascii(code)) {
      text += fmt::format("\\u{:04x}", code);
    } else {
      text += bytes.substr(0, size);
    }
    bytes.remove_prefix(size);
  }
  return text;
}

// The longest start that surely fits. No character before the Hangul block is wide; any later one may be.
std::string_view within_columns(std::string_view text, std::size_t columns) {
  constexpr utf::code_point first_wide = 0x1100;
  std::size_t end = 0;
  for (std::size_t used = 0; end < text.size();) {
    const Character next = first_character(text.substr(end));
    used += next.code < first_wide ? 1 : 2;
    if (used > columns) break;
    end += next.bytes;
  }
  return text.substr(0, end);
}

}  // namespace

std::string printable(std::string_view bytes) { return escaped(bytes, false); }

std::string printable_block(std::string_view bytes) { return escaped(bytes, true); }

std::string_view first_line(std::string_view text) {
  std::string_view line = text.substr(0, text.find('\n'));
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(first_line(text));
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  }
  return lines;
}

std::vector<std::string> split(std::string_view text, std::string_view separator) {
  std::vector<std::string> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  parts.emplace_back(text);
  return parts;
}

std::string_view whole_characters(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  constexpr std::size_t most_trailing_bytes = 3;
  std::size_t end = bytes;
  while (end > 0 && bytes - end < most_trailing_bytes && utf::utf_traits<char>::is_trail(text[end])) --end;
  return text.substr(0, end);
}

std::string fitted(std::string_view text, std::size_t columns) {
  const std::string_view ellipsis = std::string_view("...").substr(0, columns);
  if (within_columns(text, columns).size() == text.size()) return std::string(text);
  return std::string(within_columns(text, columns - ellipsis.size())).append(ellipsis);
}

std::string grouped(std::size_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(std::size_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string readable(Duration duration) {
  using namespace std::chrono_literals;
  if (duration < 1ms) return "<1 ms";
  if (duration < 1s) return fmt::format("{} ms", duration / 1ms);
  if (duration < 1min) return fmt::format("{}.{} s", duration / 1s, duration % 1s / 100ms);
  if (duration < 1h) return fmt::format("{} min {} s", duration / 1min, duration % 1min / 1s);
  return fmt::format("{} h {} min", duration / 1h, duration % 1h / 1min);
}

std::string utc_timestamp(std::chrono::system_clock::time_point time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

double seconds_of(Duration duration) {
  return std::chrono::duration<double>(std::chrono::round<std::chrono::microseconds>(duration)).count();
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string short_path(std::string_view path, std::string_view folder) {
  if (folder.empty() || folder == "/" || !path.starts_with('/')) return std::string(path);
  const std::string relative = std::filesystem::path(path).lexically_normal().lexically_relative(folder);
  return !relative.empty() && relative.size() < path.size() ? relative : std::string(path);
}

}  // namespace cordon
