#include "generate/code/headers.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "generate/code/source_text.hpp"
#include "generate/factory.hpp"
#include "isolation/scratch.hpp"
#include "isolation/text.hpp"
#include "protocol/frames.hpp"

namespace cordon {
namespace {

// The lines that come from the given headers, from their folders, or from headers that are not the system's.
std::string own_lines(const std::string& preprocessed, const std::vector<std::string>& names) {
  static const RE2 marker(R"re(^# \d+ "(.*)"((?: \d)*)$)re");
  std::string text;
  bool is_own = false;
  for (const std::string_view line : lines_of(preprocessed)) {
    std::string file;
    std::string flags;
    if (!line.starts_with("# ") || !RE2::FullMatch(std::string(line), marker, &file, &flags)) {
      if (is_own) text.append(line) += '\n';
      continue;
    }
    is_own = !holds(flags, "3") || std::ranges::any_of(names, [&](const std::string& name) {
      const std::filesystem::path given = trimmed(name, "<>");
      const std::string folder = given.parent_path().filename();
      return file_name(file) == given.filename() ||
             (!is_any(folder, {"", "include", "sys"}) && holds(file, "/" + folder + "/"));
    });
  }
  return text;
}

}  // namespace

Headers::Headers(std::vector<std::string> names, const Compiler& compiler, bool is_c_library)
    : names_(std::move(names)) {
  const TemporaryFolder folder;
  const std::array file{GeneratedFile{folder.path() / (std::string("headers") + compiler.extension()), includes()}};
  write_generated_files(file, false);
  const Compiler::Outcome preprocessed = compiler.run({"-E", file.front().path});
  std::string text = preprocessed.is_success ? own_lines(preprocessed.output, names_) : "";
  for (const std::string& name : preprocessed.is_success ? std::vector<std::string>() : names_) {
    const std::optional<std::string> written = read_file(name);
    if (!written) throw UsageError(fmt::format("--header: cannot read {}: {}", name, preprocessed.first_error()));
    text += *written + '\n';
  }
  needs_c_linkage_ = is_c_library && compiler.language() == Language::cpp && !holds(text, "extern \"C\"");
  for (auto word = text.begin(); (word = std::find_if(word, text.end(), is_word_byte)) != text.end();) {
    const auto end = std::find_if_not(word, text.end(), is_word_byte);
    words_.emplace(std::exchange(word, end), end);
  }
}

std::string Headers::includes(const std::filesystem::path& from) const {
  std::string lines;
  for (const std::string& name : names_) {
    std::error_code missing;
    const bool is_made_absolute = from.empty() && std::filesystem::is_regular_file(name, missing);
    lines += include_line(is_made_absolute ? std::filesystem::absolute(name).string() : name, from);
  }
  return needs_c_linkage_ ? "extern \"C\" {\n" + lines + "}\n" : lines;
}

}  // namespace cordon
