#include "report/source_lines.hpp"

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"
#include "isolation/descriptor.hpp"

namespace cordon {
namespace {

constexpr std::uint32_t context_lines = 2;
constexpr std::size_t widest_kept_line = 160;
constexpr std::uintmax_t largest_file = std::uintmax_t{8} << 20U;

// Debug information can name anything, so only a regular file of a sane size is opened.
std::vector<std::string> read_lines(const std::string& path) {
  std::error_code not_regular;
  const std::uintmax_t size = std::filesystem::file_size(path, not_regular);
  if (not_regular || size == 0 || size > largest_file) return {};
  const std::string text = read_file(path).value_or("");
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const auto lines =
      lines_of(std::string_view(text).substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
  return {lines.begin(), lines.end()};
}

}  // namespace

Excerpt SourceLines::around(const std::string& path, std::uint32_t line) {
  if (line == 0) return {};
  const auto [file, is_new] = files_.try_emplace(path);
  std::vector<std::string>& lines = file->second;
  if (is_new) lines = read_lines(path);
  if (line > lines.size()) return {};
  Excerpt excerpt{line - std::min(line - 1, context_lines)};
  const std::size_t last = std::min<std::size_t>(line + context_lines, lines.size());
  for (std::size_t number = excerpt.first_line; number <= last; ++number) {
    excerpt.lines.push_back(fitted(printable_block(lines[number - 1]), widest_kept_line));
  }
  return excerpt;
}

}  // namespace cordon
