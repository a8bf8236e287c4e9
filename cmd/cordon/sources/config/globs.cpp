#include "sources/config/globs.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <glob.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <span>

#include "base/usage_error.hpp"
#include "isolation/descriptor.hpp"
#include "isolation/program_image.hpp"
#include "sources/programs.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view wildcards = "*?[";
// One for each wildcard. They mean nothing to a shell.
constexpr std::string_view stand_ins = "\x1c\x1d\x1e";

std::vector<fs::path> matches_of(const std::string& pattern, const fs::path& root) {
  std::string literal_root;
  for (const char byte : pattern.starts_with('/') ? std::string() : root.string()) {
    literal_root.append(byte == '/' ? "" : "\\").push_back(byte);
  }
  glob_t matches{};
  glob((fs::path(literal_root) / pattern).c_str(), 0, nullptr, &matches);
  const std::span found(matches.gl_pathv, matches.gl_pathc);
  std::vector<fs::path> paths(found.begin(), found.end());
  globfree(&matches);
  return paths;
}

// wordexp knows no folder but the current one.
class FolderVisit {
 public:
  explicit FolderVisit(const fs::path& folder) { fs::current_path(folder); }
  FolderVisit(const FolderVisit&) = delete;
  FolderVisit& operator=(const FolderVisit&) = delete;
  ~FolderVisit() { std::ignore = fchdir(before_.get()); }

 private:
  Descriptor before_{checked("opening the current folder", [] { return open(".", O_PATH | O_CLOEXEC); })};
};

// Hides the wildcards that are neither quoted nor inside ${...} or $((...)).
std::string with_stand_ins(std::string text) {
  char closer = 0;
  for (std::size_t place = 0; place < text.size(); ++place) {
    char& byte = text[place];
    if (byte == '\\' && closer != '\'') {
      ++place;
    } else if (closer != 0) {
      if (byte == closer) closer = 0;
    } else if (byte == '"' || byte == '\'') {
      closer = byte;
    } else if (byte == '$') {
      const char next = text[++place];
      closer = next == '{' ? '}' : next == '(' ? ')' : '\0';
    } else if (const std::size_t which = wildcards.find(byte); which != std::string_view::npos) {
      byte = stand_ins[which];
    }
  }
  return text;
}

std::string with_wildcards_back(std::string word) {
  for (std::size_t which = 0; which < wildcards.size(); ++which)
    std::ranges::replace(word, stand_ins[which], wildcards[which]);
  return word;
}

// WRDE_UNDEF would not do, since glibc applies it to ${NAME:-} too.
std::vector<std::string> unset_variables_in(const std::string& text) {
  static const RE2 quoted_or_variable(R"(\\.|'[^']*'|\$([A-Za-z_]\w*)|\$\{(\w+)\})");
  std::vector<std::string> names;
  re2::StringPiece rest(text);
  for (std::string bare, braced; RE2::FindAndConsume(&rest, quoted_or_variable, &bare, &braced);) {
    const std::string name = bare + braced;
    if (!name.empty() && std::getenv(name.c_str()) == nullptr) names.push_back(name);
  }
  return names;
}

}  // namespace

MatchedPrograms match_programs(const std::string& pattern, const fs::path& root) {
  std::error_code absent;
  if (pattern.find_first_of(wildcards) == std::string::npos || fs::exists(root / pattern, absent))
    return {{entry_for_program(root / pattern, root)}};
  MatchedPrograms matched;
  std::set<fs::path> extensions;  // of those that can be run
  std::vector<fs::path> data;
  for (const fs::path& path : matches_of(pattern, root)) {
    const std::string why = why_not_runnable(path);
    if (why.empty()) {
      matched.entries.push_back(entry_for_file(path, root));
      extensions.insert(path.extension());
    } else if (!fs::exists(path, absent) || ProgramImage(path).is_program()) {
      matched.entries.push_back(entry_for_file(path, root));
      matched.entries.back().make_unusable(fmt::format("{} matches it, but {}", pattern, why));
    } else if (fs::is_regular_file(path, absent)) {
      data.push_back(path);
    }
  }
  if (extensions.empty()) throw UsageError(fmt::format("no executable file matches {}", pattern));
  for (const fs::path& path : data) {
    if (extensions.contains(path.extension())) matched.doubtful.push_back(path.lexically_relative(root));
  }
  return matched;
}

ExpandedWords expand_words(const std::string& text, const fs::path& directory, const fs::path& root) {
  std::error_code absent;
  const bool has_folder = fs::is_directory(directory, absent);
  const FolderVisit visit(has_folder ? directory : root);
  ExpandedWords expanded{.words = split_words(text), .unset_variables = unset_variables_in(text)};
  std::set<std::string> written;
  for (const std::string& hidden : split_words(with_stand_ins(text))) {
    const std::string& word = *written.insert(with_wildcards_back(hidden)).first;
    if (word != hidden && std::ranges::count(expanded.words, word) > 0 && !fs::exists(word, absent))
      expanded.unmatched.push_back(word);
  }
  for (std::string& word : expanded.words) {
    if (!has_folder && !written.contains(word)) word = root / word;
  }
  return expanded;
}

}  // namespace cordon
