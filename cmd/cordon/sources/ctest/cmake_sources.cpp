#include "sources/ctest/cmake_sources.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "isolation/descriptor.hpp"

namespace cordon::ctest {
namespace {

// Without their quotes. None unless the text holds a whole call.
Words arguments_of_add_test(const std::string& text) {
  static const RE2 start(R"((?i)add_test\s*\()", RE2::Latin1);
  static const RE2 argument(R"re((?s)(?:\s|#[^\n]*\n)*(?:"((?:\\.|[^"\\])*)"|((?:\\.|[^\s()#"\\]|"[^"]*")+)|(\))))re",
                            RE2::Latin1);
  re2::StringPiece rest(text);
  if (!RE2::FindAndConsume(&rest, start)) return {};
  Words arguments;
  for (std::string quoted, bare, end; RE2::Consume(&rest, argument, &quoted, &bare, &end);) {
    if (!end.empty()) return arguments;
    arguments.push_back(quoted + bare);
  }
  return {};
}

bool is_add_test_keyword(const std::string& word) {
  return word == "NAME" || word == "WORKING_DIRECTORY" || word == "CONFIGURATIONS" || word == "COMMAND_EXPAND_LISTS";
}

}  // namespace

std::string cached_value(const std::filesystem::path& tree, const std::string& variable) {
  const std::string typed = setting_in(tree / "CMakeCache.txt", variable + ":").value_or("=");
  return typed.substr(typed.find('=') + 1);
}

CmakeSources::CmakeSources(const std::filesystem::path& tree)
    : common_paths_{cached_value(tree, "CMAKE_TOOLCHAIN_FILE"),
                    cached_value(tree, "CMAKE_HOME_DIRECTORY") + "/CMakeLists.txt"} {}

WrittenCall CmakeSources::call_that_added(const Test& test) {
  constexpr std::size_t most_lines = 40;
  if (test.backtrace.size() < 2) return {};
  const Words& lines = file_at(test.backtrace[0]).lines;
  const std::size_t first = std::strtoul(test.backtrace[1].c_str(), nullptr, 10) - 1;
  std::string text;
  for (std::size_t line = first; line < lines.size() && line - first < most_lines; ++line) text += lines[line] + "\n";
  const Words arguments = arguments_of_add_test(text);
  const auto keyword = std::ranges::find(arguments, "COMMAND");
  if (keyword == arguments.end() || arguments.front() != "NAME") return {};
  return {arguments[1], Words(keyword + 1, std::find_if(keyword + 1, arguments.end(), is_add_test_keyword))};
}

bool CmakeSources::mention_launchers(const Test& test) {
  Words paths = common_paths_;
  for (std::size_t index = 0; index < test.backtrace.size(); index += 3) paths.push_back(test.backtrace[index]);
  return std::ranges::any_of(paths, [&](const std::string& path) { return file_at(path).mentions_launchers; });
}

const CmakeSources::File& CmakeSources::file_at(const std::string& path) {
  const auto [place, is_new] = files_.try_emplace(path);
  if (is_new) {
    const std::string text = read_file(path).value_or("");
    place->second = {split(text, "\n"), text.find("TEST_LAUNCHER") != std::string::npos ||
                                            text.find("CROSSCOMPILING_EMULATOR") != std::string::npos};
  }
  return place->second;
}

}  // namespace cordon::ctest
