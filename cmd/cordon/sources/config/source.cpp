// A cordon.toml as a source of tests.
#include <fmt/format.h>

#include "base/usage_error.hpp"
#include "sources/build_command.hpp"
#include "sources/config/config.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

class ConfigSource : public TestSource {
 public:
  using TestSource::TestSource;

  bool build() override {
    const std::vector<std::string> command = build_command_of(path, options.profile);
    if (!command.empty()) run_build(command, absolute(path).parent_path());
    return !command.empty();
  }

  SourceContents load() override {
    Config config = load_config(path, options.profile);
    config.config_files = {path};
    SourceOptions for_trees = options;
    if (!options.timeout) for_trees.timeout = config.defaults.timeout();
    for (const SourceKind* const tree_kind : source_kinds) {
      for (const fs::path& folder : config.trees[tree_kind->tree_key]) {
        if (config.included.emplace_back(tree_kind->open(folder, for_trees))) continue;
        throw UsageError(
            fmt::format("{} has no {}; configure the project there first", folder.string(), tree_kind->marker));
      }
    }
    return std::move(static_cast<SourceContents&>(config));
  }

  [[nodiscard]] fs::path home() const override { return path.parent_path(); }
  [[nodiscard]] fs::path source_folder() const override { return absolute(path).parent_path(); }
  [[nodiscard]] std::vector<fs::path> defining_files() const override { return {path}; }
};

std::shared_ptr<TestSource> open_config(const fs::path& path, const SourceOptions& options) {
  std::error_code unreadable;
  const bool is_folder = is_directory(path, unreadable);
  if (is_folder ? !exists(path / config_name, unreadable) : path.extension() != ".toml") return nullptr;
  return std::make_shared<ConfigSource>(config_source, is_folder ? path / config_name : path, options);
}

void refuse_profile(const SourceOptions& options) {
  if (!options.profile.empty()) throw UsageError("--profile needs a cordon.toml");
}

}  // namespace

const SourceKind config_source{.marker = config_name, .open = open_config, .refuse_options = refuse_profile};

}  // namespace cordon
