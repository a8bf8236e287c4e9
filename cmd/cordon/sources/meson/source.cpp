// A build folder of Meson as a source of tests.
#include <fmt/format.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/quantities.hpp"
#include "base/usage_error.hpp"
#include "isolation/descriptor.hpp"
#include "isolation/processors.hpp"
#include "sources/meson/entries.hpp"
#include "sources/meson/ninja.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

constexpr const char* meson_info = "meson-info/meson-info.json";
constexpr const char* meson_tests = "meson-private/meson_test_setup.dat";

// As in Meson, the newer variable prevails, zero means every processor, and nonsense means one job.
std::optional<std::size_t> meson_jobs(std::vector<std::string>& notices) {
  for (const char* const name : {"MESON_NUM_PROCESSES", "MESON_TESTTHREADS"}) {
    const char* const text = std::getenv(name);
    if (text == nullptr) continue;
    const auto jobs = number_from<std::size_t>(text);
    if (!jobs) notices.push_back(fmt::format("{} is not a number of jobs, so it counts as 1", name));
    return jobs == 0 ? usable_processors() : std::min<std::size_t>(jobs.value_or(1), most_jobs);
  }
  return std::nullopt;
}

class MesonSource : public TestSource {
 public:
  using TestSource::TestSource;

  bool build() override {
    meson::build_tests(checked_tree());
    is_built_ = true;
    return true;
  }

  SourceContents load() override {
    const fs::path tree = checked_tree();
    SourceContents contents = meson::contents_for(meson::list_tests(tree, options.meson), options);
    if (contents.entries.empty()) contents.notices.push_back(fmt::format("{} has no tests", path.string()));
    if (!is_built_ && meson::is_stale(tree)) {
      contents.notices.push_back(fmt::format(
          "{} is not up to date, so its tests run as they were last built; --build builds first, as meson test does",
          path.string()));
    }
    contents.jobs = meson_jobs(contents.notices);
    return contents;
  }

  [[nodiscard]] std::vector<fs::path> defining_files() const override {
    return {path / meson_tests, path / "meson-private/build.dat", path / meson_info};
  }

  [[nodiscard]] fs::path source_folder() const override { return folder_named("source").value_or(""); }

 private:
  [[nodiscard]] std::optional<std::string> folder_named(const std::string& name) const {
    const auto info = nlohmann::json::parse(read_file(path / meson_info).value_or(""), nullptr, false);
    const nlohmann::json::json_pointer key("/directories/" + name);
    return info.contains(key) && info[key].is_string() ? std::optional(info[key].get<std::string>()) : std::nullopt;
  }

  // A tree holds absolute paths, so a copy of one would run the programs of the original.
  [[nodiscard]] fs::path checked_tree() const {
    const std::optional<std::string> original = folder_named("build");
    if (!exists(path / meson_tests) || !original)
      throw UsageError(fmt::format("Meson has not finished configuring {}; run meson setup again", path.string()));
    if (std::error_code error; !equivalent(path, *original, error)) {
      throw UsageError(
          fmt::format("{} was configured as {}, and a Meson build folder cannot be moved or copied; "
                      "set up a new one",
                      path.string(), *original));
    }
    return canonical(path);
  }

  bool is_built_ = false;
};

std::shared_ptr<TestSource> open_if_meson_tree(const fs::path& path, const SourceOptions& options) {
  if (std::error_code error; !is_regular_file(path / meson_info, error)) return nullptr;
  return std::make_shared<MesonSource>(meson_source, path, options);
}

void refuse_meson_options(const SourceOptions& options) {
  if (options.meson == MesonOptions()) return;
  throw UsageError(
      "--setup, --suite, --no-suite and -t need a Meson build folder; otherwise use -k or --timeout-scale");
}

}  // namespace

const SourceKind meson_source{meson_info, "meson", open_if_meson_tree, refuse_meson_options};

}  // namespace cordon
