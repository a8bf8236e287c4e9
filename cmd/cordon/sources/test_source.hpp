// What tests come from: a program, a build tree or a cordon.toml. Each kind has a folder, and a line in sources.def.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <span>

#include "model/entry.hpp"
#include "sources/ctest/options.hpp"
#include "sources/meson/options.hpp"

namespace cordon {

class TestSource;

// The part of the command line that sources read.
struct SourceOptions {
  bool builds = false;
  std::string profile;
  std::optional<Duration> timeout;  // the default for entries that keep their own
  CtestOptions ctest;
  MesonOptions meson;
};

struct SourceKind {
  std::string_view marker;  // the file by which a folder of this kind is known, if any
  // Only for a build tree: its key in cordon.toml. Such a tree is also looked for when no path is given.
  std::string_view tree_key;
  // Null if the path is of another kind.
  std::shared_ptr<TestSource> (*open)(const std::filesystem::path&, const SourceOptions&) = nullptr;
  // For a run with no source of this kind: throws UsageError if an option needs one. May be null.
  void (*refuse_options)(const SourceOptions&) = nullptr;
};

#define SOURCE(name) extern const SourceKind name##_source;
#include "sources/sources.def"
#undef SOURCE

inline constexpr std::array source_kinds{
#define SOURCE(name) &name##_source,
#include "sources/sources.def"
#undef SOURCE
};

struct SourceContents {
  std::vector<Entry> entries;  // Entry::after counts from the first of these
  std::vector<std::string> notices;
  // Other sources that this one names. Their entries get the defaults and overrides, which `entries` already have.
  std::vector<std::shared_ptr<TestSource>> included;
  PolicyChange defaults;
  std::vector<Override> overrides;
  std::vector<std::filesystem::path> config_files;  // a change to one counts as a change to every entry
  std::vector<std::string> ignored_variables;       // by --changed; globs
  // For the whole run, unless the command line or an earlier source has set them.
  std::optional<std::size_t> jobs;
  std::string variant;
  std::filesystem::path resource_spec;
  bool fail_fast = false;
  bool serial_cases = false;
};

// Any of its functions may throw UsageError.
class TestSource {
 public:
  TestSource(const SourceKind& its_kind, std::filesystem::path its_path, SourceOptions its_options)
      : kind(its_kind), path(std::move(its_path)), options(std::move(its_options)) {}
  virtual ~TestSource() = default;

  // For --build. False if this source has no way to build.
  virtual bool build() { return false; }
  // Runs no test.
  virtual SourceContents load() = 0;

  // The folder in which the history is kept by default.
  [[nodiscard]] virtual std::filesystem::path home() const { return path; }
  // The files that define its entries, for noticing a change. They need not exist.
  [[nodiscard]] virtual std::vector<std::filesystem::path> defining_files() const { return {}; }
  // The folder that holds what `build` builds from, if that is known. It needs no `load`.
  [[nodiscard]] virtual std::filesystem::path source_folder() const { return {}; }
  // What the environment variables of its usual runner ask for, if anything.
  [[nodiscard]] virtual std::optional<std::size_t> jobs_from_environment() const { return std::nullopt; }
  [[nodiscard]] virtual std::optional<bool> may_be_empty() const { return std::nullopt; }

  // Its hooks, before the first test and after the last. Each returns what went wrong, if anything did.
  virtual std::optional<std::string> before_tests() { return std::nullopt; }
  virtual std::optional<std::string> after_tests() { return std::nullopt; }
  // After a run that was not interrupted, with a flag for each of its entries.
  virtual void record_failures(const std::vector<bool>& /*went_wrong*/) {}

  const SourceKind& kind;
  const std::filesystem::path path;
  const SourceOptions options;
};

}  // namespace cordon
