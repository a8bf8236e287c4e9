#include "sources/loader.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/append.hpp"
#include "base/usage_error.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

std::shared_ptr<TestSource> open_source(const fs::path& path, const SourceOptions& options) {
  std::string markers;
  for (const SourceKind* const kind : source_kinds) {
    if (auto source = kind->open(path, options)) return source;
    if (!kind->marker.empty()) markers.append(markers.empty() ? "" : " and no ").append(kind->marker);
  }
  throw UsageError(fmt::format("{} is a folder, but has no {}", path.string(), markers));
}

class SourceLoader {
 public:
  // `parent` is the contents of the source that includes this one, or null.
  void add(const std::shared_ptr<TestSource>& source, const SourceContents* parent, bool builds) {
    const bool is_built = builds && source->build();
    has_built |= is_built;
    SourceContents contents = source->load();
    if (parent != nullptr) inherit(*parent, contents.entries);
    loaded.sources.push_back({source, loaded.contents.entries.size(), contents.entries.size()});
    add_entries(std::move(contents.entries), source->path);
    add_settings(contents);
    for (const auto& inner : contents.included) add(inner, &contents, builds && !is_built);
  }

  LoadedSources loaded;
  bool has_built = false;

 private:
  static void inherit(const SourceContents& parent, std::vector<Entry>& entries) {
    for (Entry& entry : entries) {
      const Duration own_timeout = entry.policy.timeout;
      parent.defaults.apply_to(entry.policy);
      if (entry.rules.keeps_own_timeout) entry.policy.timeout = own_timeout;
      append(entry.overrides, parent.overrides);
    }
  }

  // A suite or fixture whose name an earlier source has used gets this source's path as a prefix.
  void add_entries(std::vector<Entry> entries, const fs::path& source) {
    const std::size_t first = loaded.contents.entries.size();
    const auto claim = [&](std::map<std::string, std::size_t>& owners, std::string& name) {
      while (owners.try_emplace(name, first).first->second != first) name.insert(0, source.string() + ":");
    };
    for (Entry& entry : entries) {
      claim(suite_owners_, entry.suite);
      if (entry.discovered) claim(suite_owners_, entry.discovered->suite);
      for (auto* names : {&entry.fixtures.sets_up, &entry.fixtures.needs, &entry.fixtures.cleans_up}) {
        for (std::string& name : *names) claim(fixture_owners_, name);
      }
      for (std::size_t& earlier : entry.after) earlier += first;
      for (std::size_t& earlier : entry.queues_behind) earlier += first;
      loaded.contents.entries.push_back(std::move(entry));
    }
  }

  void add_settings(const SourceContents& contents) {
    SourceContents& all = loaded.contents;
    append(all.notices, contents.notices);
    append(all.overrides, contents.overrides);
    append(all.config_files, contents.config_files);
    append(all.ignored_variables, contents.ignored_variables);
    if (!all.jobs) all.jobs = contents.jobs;
    if (all.variant.empty()) all.variant = contents.variant;
    if (all.resource_spec.empty()) all.resource_spec = contents.resource_spec;
    all.fail_fast |= contents.fail_fast;
    all.serial_cases |= contents.serial_cases;
  }

  // By name: the first entry of the source that uses it.
  std::map<std::string, std::size_t> suite_owners_;
  std::map<std::string, std::size_t> fixture_owners_;
};

}  // namespace

LoadedSources load_sources(std::span<const std::string> paths, const SourceOptions& options) {
  SourceLoader loader;
  std::set<fs::path> seen;
  std::size_t home_rank = source_kinds.size();
  for (const std::string& path : paths) {
    if (!seen.insert(fs::absolute(path).lexically_normal()).second) continue;
    const std::shared_ptr<TestSource> source = open_source(path, options);
    loader.add(source, nullptr, options.builds);
    const auto rank = static_cast<std::size_t>(std::ranges::find(source_kinds, &source->kind) - source_kinds.begin());
    if (rank < home_rank) loader.loaded.home = source->home();
    home_rank = std::min(home_rank, rank);
  }
  for (const SourceKind* const kind : source_kinds) {
    const auto is_of_kind = [&](const LoadedSource& one) { return &one.source->kind == kind; };
    if (kind->refuse_options != nullptr && std::ranges::none_of(loader.loaded.sources, is_of_kind))
      kind->refuse_options(options);
  }
  if (options.builds && !loader.has_built)
    throw UsageError("--build needs a build folder, or a cordon.toml with a build command");
  return std::move(loader.loaded);
}

std::vector<fs::path> source_folders(std::span<const std::string> paths, const SourceOptions& options) {
  std::vector<fs::path> folders;
  for (const std::string& path : paths) folders.push_back(open_source(path, options)->source_folder());
  return folders;
}

std::string default_source_path() {
  if (fs::exists(config_source.marker)) return std::string(config_source.marker);
  for (const SourceKind* const kind : source_kinds) {
    for (const char* const folder : {".", "build", "builddir"}) {
      if (!kind->tree_key.empty() && kind->open(folder, {})) return folder;
    }
  }
  throw UsageError("name a test program, a build folder or a cordon.toml: none is here or in ./build or ./builddir");
}

}  // namespace cordon
