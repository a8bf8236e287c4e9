// A CTest build folder as a source of tests.
#include <fmt/format.h>
#include <re2/re2.h>

#include <cstdlib>
#include <set>

#include "base/append.hpp"
#include "base/usage_error.hpp"
#include "isolation/descriptor.hpp"
#include "isolation/environment.hpp"
#include "isolation/processors.hpp"
#include "sources/build_command.hpp"
#include "sources/ctest/cmake_sources.hpp"
#include "sources/ctest/tree.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

constexpr const char* ctest_script = "CTestTestfile.cmake";

// Adds the script, and those that it names in the way that CMake writes them.
void add_scripts(const fs::path& file, std::set<fs::path>& scripts) {
  if (!scripts.insert(file).second || file.extension() != ".cmake") return;
  static const RE2 mention(R"re((?m)^\s*(subdirs|include)\((?:"([^"]+)"|([^)\s]+)))re");
  const std::string text = read_file(file).value_or("");
  re2::StringPiece rest(text);
  for (std::string command, quoted, bare; RE2::FindAndConsume(&rest, mention, &command, &quoted, &bare);) {
    const fs::path named = (file.parent_path() / (quoted + bare)).lexically_normal();
    add_scripts(command == "include" ? named : named / ctest_script, scripts);
  }
}

class CtestSource : public TestSource {
 public:
  using TestSource::TestSource;

  bool build() override {
    std::vector<std::string> command{"cmake", "--build", absolute(path)};
    if (!options.ctest.configuration.empty()) append(command, {"--config", options.ctest.configuration});
    run_build(command, fs::current_path());
    return true;
  }

  SourceContents load() override {
    CtestOptions chosen = options.ctest;
    if (options.timeout) chosen.timeout = options.timeout;
    tree_ = load_ctest_tree(path, chosen);
    if (tree_.entries.empty()) tree_.notices.push_back(fmt::format("{} has no tests", path.string()));
    return {.entries = tree_.entries, .notices = tree_.notices, .resource_spec = tree_.resource_spec_file};
  }

  [[nodiscard]] fs::path source_folder() const override { return ctest::cached_value(path, "CMAKE_HOME_DIRECTORY"); }

  [[nodiscard]] std::vector<fs::path> defining_files() const override {
    std::set<fs::path> scripts;
    add_scripts(path / ctest_script, scripts);
    return {scripts.begin(), scripts.end()};
  }

  [[nodiscard]] std::optional<std::size_t> jobs_from_environment() const override {
    const auto level = variable("CTEST_PARALLEL_LEVEL");
    if (!level || level->find_first_not_of(" \t0123456789") != std::string::npos) return std::nullopt;
    const long number = std::strtol(level->c_str(), nullptr, 10);
    return number > 0 ? static_cast<std::size_t>(std::min<long>(number, most_jobs)) : usable_processors();
  }

  [[nodiscard]] std::optional<bool> may_be_empty() const override {
    const std::string action = variable("CTEST_NO_TESTS_ACTION").value_or("");
    if (action.empty()) return std::nullopt;
    if (action == "error" || action == "ignore") return action == "ignore";
    throw UsageError(fmt::format("CTEST_NO_TESTS_ACTION: '{}' is not one of error|ignore", action));
  }

  std::optional<std::string> before_tests() override {
    return run_ctest_hooks(path, tree_.before_tests, tree_.environment);
  }
  std::optional<std::string> after_tests() override {
    return run_ctest_hooks(path, tree_.after_tests, tree_.environment);
  }

  void record_failures(const std::vector<bool>& went_wrong) override { record_failed_tests(path, tree_, went_wrong); }

 private:
  // ctest reads its own variables after it has set those of the preset.
  [[nodiscard]] std::optional<std::string> variable(std::string_view name) const {
    Environment environment = Environment::of_this_process();
    environment.apply(options.ctest.environment);
    return environment.get(name);
  }

  CtestTree tree_;
};

std::shared_ptr<TestSource> open_if_ctest_tree(const fs::path& path, const SourceOptions& options) {
  return is_ctest_tree(path) ? std::make_shared<CtestSource>(ctest_source, path, options) : nullptr;
}

void refuse_ctest_selection(const SourceOptions& options) {
  if (!options.ctest.selects()) return;
  throw UsageError(
      "-R, -E, -L, -LE, -I, --tests-from-file, --exclude-from-file and --rerun-failed select from a CTest tree; "
      "use -k for anything else");
}

}  // namespace

const SourceKind ctest_source{ctest_script, "ctest", open_if_ctest_tree, refuse_ctest_selection};

}  // namespace cordon
