#include "sources/programs.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <wordexp.h>

#include <cstdlib>
#include <fstream>

#include "base/usage_error.hpp"
#include "isolation/descriptor.hpp"

namespace cordon {

std::string why_not_runnable(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (std::error_code absent; error && is_symlink(path, absent))
    return fmt::format("it is a link to {}: {}", read_symlink(path, absent).string(), error.message());
  if (error) return error.message();
  if (!is_regular_file(status)) return "it is not a file";
  return access(path.c_str(), X_OK) == 0 ? "" : "it is not executable; try chmod +x";
}

std::string start_of_file(const std::filesystem::path& path, std::size_t bytes) {
  if (std::error_code unreadable; !is_regular_file(path, unreadable)) return {};
  std::string start(bytes, '\0');
  start.resize(static_cast<std::size_t>(std::ifstream(path).read(start.data(), std::ssize(start)).gcount()));
  return start;
}

std::string script_text(const std::filesystem::path& path) {
  return start_of_file(path, 2) == "#!" ? read_file(path).value_or("") : "";
}

Entry entry_for_program(const std::filesystem::path& path, const std::filesystem::path& root) {
  if (const std::string why = why_not_runnable(path); !why.empty())
    throw UsageError(fmt::format("cannot run {}: {}", path.string(), why));
  return entry_for_file(path, root);
}

Entry entry_for_file(const std::filesystem::path& path, const std::filesystem::path& root) {
  namespace fs = std::filesystem;
  std::error_code error;
  // The file's own name stays, even if it is a link: a program may act on it.
  const fs::path whole = fs::absolute(path);
  const fs::path tidy = whole.lexically_normal();
  const fs::path found =
      fs::equivalent(whole, tidy, error) ? tidy : fs::canonical(whole.parent_path()) / path.filename();
  return {.suite = found.lexically_relative(root), .name = path.filename(), .program = {.path = found}};
}

std::vector<std::string> split_words(const std::string& command) {
  wordexp_t expansion{};
  if (wordexp(command.c_str(), &expansion, WRDE_NOCMD) != 0) {
    throw UsageError(fmt::format("cannot split '{}' into words; quote its special characters", command));
  }
  std::vector<std::string> words(expansion.we_wordv, expansion.we_wordv + expansion.we_wordc);
  wordfree(&expansion);
  return words;
}

std::string inherited_variable(const std::string& name) {
  if (name.empty() || name.find('=') != std::string::npos)
    throw UsageError(fmt::format("'{}' cannot name a variable", name));
  const char* const value = std::getenv(name.c_str());
  return value == nullptr ? name : name + "=" + value;
}

std::filesystem::path helper_path(std::string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / CORDON_LIBEXEC / name;
}

}  // namespace cordon
