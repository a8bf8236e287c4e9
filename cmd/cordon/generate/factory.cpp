#include "generate/factory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/usage_error.hpp"
#include "isolation/descriptor.hpp"

namespace cordon {

namespace fs = std::filesystem;

fs::path FactoryRequest::file_or(const std::string& usual_name) const {
  std::error_code missing;
  const bool is_folder = location != "-" && (!location.has_filename() || fs::is_directory(location, missing));
  return is_folder ? location / usual_name : location;
}

std::vector<Factory> factories() {
  std::vector<Factory> all{
#define FACTORY(name, summary) {#name, summary, name##_factory},
#include "generate/factories.def"
#undef FACTORY
  };
  add_plug_ins(all);
  return all;
}

Factory factory_named(std::string_view name) {
  std::string names;
  for (const Factory& factory : factories()) {
    if (factory.name == name) return factory;
    names += (names.empty() ? "" : ", ") + factory.name;
  }
  throw UsageError(
      fmt::format("there is no factory '{0}', and no cordon-new-{0} on the PATH; there are {1}", name, names));
}

void refuse_existing_file(const fs::path& path) {
  std::error_code missing;
  if (path != "-" && fs::exists(fs::symlink_status(path, missing)))
    throw UsageError(fmt::format("{} exists; choose another place with -o, or add --force", path.string()));
}

void write_generated_files(std::span<const GeneratedFile> files, bool may_replace) {
  std::error_code error;
  for (const GeneratedFile& file : files) {
    if (!may_replace) refuse_existing_file(file.path);
  }
  for (const GeneratedFile& file : files) {
    const auto refuse = [&](int number) {
      throw UsageError(fmt::format("cannot write {}: {}", file.path.string(), std::strerror(number)));
    };
    if (file.path == "-") {
      if (!write_all(STDOUT_FILENO, file.text)) refuse(errno);
      continue;
    }
    fs::create_directories(fs::absolute(file.path).parent_path(), error);
    if (error) refuse(error.value());
    const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (may_replace ? O_TRUNC : O_EXCL);
    const bool is_new = !fs::exists(fs::symlink_status(file.path, error));
    const Descriptor opened(open(file.path.c_str(), flags, file.text.starts_with("#!") ? 0777 : 0666));
    if (opened && write_all(opened.get(), file.text)) continue;
    const int number = errno;
    if (opened && is_new) fs::remove(file.path, error);
    refuse(number);
  }
}

}  // namespace cordon
