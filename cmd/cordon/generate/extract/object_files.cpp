#include "generate/extract/object_files.hpp"

#include <algorithm>

#include "isolation/descriptor.hpp"
#include "isolation/text.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

// The compiler may have run in a home folder, and the search must still end soon.
constexpr std::size_t most_files_searched = 200'000;

std::vector<fs::path> objects_below(const fs::path& folder) {
  std::vector<fs::path> objects;
  std::error_code error;
  fs::recursive_directory_iterator file(folder, fs::directory_options::skip_permission_denied, error);
  for (std::size_t count = 0; !error && file != fs::end(file) && count < most_files_searched; ++count) {
    if (std::error_code gone; file->path().extension() == ".o" && file->is_regular_file(gone))
      objects.push_back(file->path());
    file.increment(error);
  }
  std::ranges::sort(objects);
  return objects;
}

}  // namespace

std::optional<fs::path> ObjectFiles::of(const SourceUnit& unit) {
  if (!fs::path(unit.build_folder).is_absolute()) return std::nullopt;
  const auto [objects, is_new] = by_folder_.try_emplace(unit.build_folder);
  if (is_new) objects->second = objects_below(unit.build_folder);
  // From a.c, make writes a.o, CMake a.c.o, Meson src_a.c.o, and Automake libx_la-a.o.
  const fs::path name = fs::path(unit.source).filename();
  const auto found = std::ranges::find_if(objects->second, [&](const fs::path& object) {
    const std::string stem = object.stem();
    if (!stem.ends_with(name.string()) && !stem.ends_with(name.stem().string())) return false;
    // Its debug information names the same folder and source.
    const std::string bytes = read_file(object).value_or("");
    return holds(bytes, unit.build_folder + '\0') &&
           (holds(bytes, '/' + name.string() + '\0') || holds(bytes, '\0' + name.string() + '\0'));
  });
  return found != objects->second.end() ? std::optional(*found) : std::nullopt;
}

}  // namespace cordon
