#include "results/artifacts.hpp"

#include <fmt/format.h>

#include <cctype>

namespace cordon {
namespace {

namespace fs = std::filesystem;

// A name is any text; this one stays inside its folder, and is easy to type.
std::string as_file_name(std::string_view name) {
  constexpr std::size_t longest = 120;
  std::string text(name.substr(0, longest));
  for (char& byte : text) {
    const bool is_mark = (byte == '.' || byte == '-') && &byte != text.data();
    if (std::isalnum(static_cast<unsigned char>(byte)) == 0 && !is_mark) byte = '_';
  }
  return text.empty() ? "_" : text;
}

}  // namespace

std::string make_artifacts_folder(const fs::path& root, std::string_view suite, std::string_view name) {
  const fs::path stem = root / as_file_name(suite) / as_file_name(name);
  fs::create_directories(stem.parent_path());
  fs::path place = stem;
  for (int number = 2; !fs::create_directory(place); ++number) place = fmt::format("{}-{}", stem.string(), number);

  return place;
}

}  // namespace cordon
