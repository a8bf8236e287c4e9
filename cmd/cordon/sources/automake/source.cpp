// A build folder of Automake as a source of tests.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/append.hpp"
#include "base/text.hpp"
#include "base/unique_names.hpp"
#include "isolation/text.hpp"
#include "sources/automake/command.hpp"
#include "sources/build_command.hpp"
#include "sources/programs.hpp"
#include "sources/test_source.hpp"
#include "sources/tree_entry.hpp"

namespace cordon {
namespace automake {
namespace {

namespace fs = std::filesystem;

constexpr RunnerRules make_check_rules{.runner = "make check",
                                       .may_be_built_during_run = true,
                                       .keeps_order_with_one_job = true,
                                       .runs_as_one_case_if_unlisted = true,
                                       .keeps_own_wrapper = true,
                                       .defaults_to_one_job = true};

// In the order of `make check`: a folder follows its SUBDIRS, unless `.` is among them.
void add_folders(const fs::path& path, const Environment& environment, std::set<fs::path>& seen,
                 std::vector<Folder>& folders) {
  if (!seen.insert(path).second) return;
  Folder folder = read_folder(path, environment);
  const Environment exported = folder.whole.environment;
  const Words names = folder.whole.words("folders");
  const auto own_place = std::ranges::find(names, ".");
  const auto add = [&](const std::string& name) {
    add_folders(weakly_canonical(path / name), exported, seen, folders);
  };
  std::for_each(names.begin(), own_place, add);
  folders.push_back(std::move(folder));
  std::for_each(own_place, names.end(), add);
}

// The log of the test that makes this file, if the file is a log or a .trs file.
std::string log_for(const std::string& file) {
  return file.ends_with(".trs") ? fs::path(file).replace_extension(".log").string() : file;
}

// What `make check` makes before it runs the tests, besides `all` and the check_ variables.
Words needs_of(const Folder& folder, const std::vector<Test>& tests) {
  const Words logs = folder.whole.words("logs");
  std::set<std::string> seen(logs.begin(), logs.end());
  Words needs = folder.rule_for("check-TESTS").prerequisites;
  for (const Test& test : tests) append(needs, test.needs);
  std::erase_if(needs, [&](const std::string& need) {
    return need.starts_with("cordon-") || !seen.insert(log_for(need)).second;
  });
  return needs;
}

// The targets and commands of `make check` that are neither tests nor building.
Words other_work_of(const Folder& folder) {
  std::set<std::string> usual{"all", "all-am", "check-am", "check-recursive", "check-TESTS"};
  for (const char* const list : {"built", "BUILT_SOURCES"}) {
    for (const std::string& file : folder.whole.words(list)) usual.insert({file, folder.whole["srcdir"] + "/" + file});
  }
  Words work;
  for (const std::string target : {"check", "check-am"}) {
    const Rule& rule = folder.rule_for(target);
    append(work, rule.prerequisites);
    for (const std::string& line : split(rule.commands, "\n")) {
      if (std::string_view rest = trimmed(line); consume_prefix(rest, "$(MAKE) $(AM_MAKEFLAGS) ")) {
        append(work, words_in(rest));
      } else if (!rest.empty()) {
        work.push_back("the recipe of " + target);
      }
    }
  }
  std::erase_if(work, [&](const std::string& one) {
    return (one.starts_with("$(") && holds(one, "check_")) || !usual.insert(one).second;
  });
  return work;
}

void set_verdict_rules(const Test& test, Entry& entry) {
  Expectation& expectation = entry.policy.expectation;
  if (test.driver == Test::Driver::tap) {
    entry.program.framework = "tap";
    entry.program.keep_output = test.merges_streams;
    entry.policy.expects_failure = test.is_expected_to_fail;
    expectation = {
        .skip_status = std::nullopt, .ignores_exit_status = test.ignores_exit_status, .is_read_as_tap = true};
  } else if (test.driver == Test::Driver::exit_status) {
    expectation = {.runner = RunnerTerms{"make check", "XFAIL_TESTS"},
                   .will_fail = test.is_expected_to_fail,
                   .may_fail_by_abort = true};
    if (!test.has_hard_errors) expectation.unresolved_status.reset();
  }
}

// A launcher or a shell would turn a missing file into an exit status, which may be the one that is expected.
void require_file(const Folder& folder, const Test& test, Entry& entry) {
  if (test.driver == Test::Driver::own_rule) return;
  // A test that no rule makes may be just a name for its LOG_COMPILER.
  const bool is_only_name = folder.rules.contains(test.name) &&
                            trimmed(folder.rule_for(test.name).commands, "@: \t\n").empty() &&
                            !trimmed(test.environment + test.compiler + test.custom_driver).empty();
  if (std::error_code absent; is_only_name || exists(folder.path / test.file, absent)) return;
  entry.make_unusable(
      fmt::format("cannot find {}; build it first, or use --build", (folder.path / test.name).string()));
}

class AutomakeSource : public TestSource {
 public:
  using TestSource::TestSource;

  // Not `make check TESTS=`, which would run check-local, and leave out the tests that rules make.
  bool build() override {
    run_build({"make", "all"}, path);
    for (const Folder& folder : read_folders()) {
      for (Words targets : {folder.whole.words("built"), needs_of(folder, tests_of(folder))}) {
        if (targets.empty()) continue;
        targets.insert(targets.begin(), {"make", "-s", "--"});
        run_build(std::move(targets), folder.path);
      }
    }
    return true;
  }

  SourceContents load() override {
    SourceContents contents;
    files_.clear();
    for (const Folder& folder : read_folders()) {
      files_.insert({folder.makefile, folder.path / "Makefile"});
      const std::vector<Test> tests = tests_of(folder);
      add_entries(folder, tests, contents.entries);
      add_notices(folder, tests, contents.notices);
    }
    std::vector<std::string*> names;
    for (Entry& entry : contents.entries) names.push_back(&entry.name);
    number_repeats(names);
    for (Entry& entry : contents.entries) entry.suite = entry.name;
    if (contents.entries.empty()) contents.notices.push_back(fmt::format("{} has no TESTS", path.string()));
    return contents;
  }

  [[nodiscard]] std::vector<fs::path> defining_files() const override {
    std::vector<fs::path> files{files_.begin(), files_.end()};
    files.push_back(path / "Makefile");
    return files;
  }

  [[nodiscard]] fs::path source_folder() const override {
    const std::string makefile = read_file(path / "Makefile").value_or("");
    for (std::string_view line : lines_of(makefile)) {
      if (consume_prefix(line, "abs_top_srcdir = ")) return line;
    }
    return {};
  }

 private:
  [[nodiscard]] std::vector<Folder> read_folders() const {
    std::set<fs::path> seen;
    std::vector<Folder> folders;
    add_folders(canonical(path), Environment::of_this_process(), seen, folders);
    return folders;
  }

  void add_entries(const Folder& folder, const std::vector<Test>& tests, std::vector<Entry>& entries) {
    const fs::path prefix = folder.path.lexically_relative(canonical(path));
    const std::size_t first = entries.size();
    std::map<std::string, std::size_t> by_log;
    for (const Test& test : tests) by_log.emplace(test.log, first + by_log.size());
    CommandMaker commands(folder.path);
    for (const Test& test : tests) {
      Entry entry = whole_program_entry((prefix / test.name).lexically_normal(), make_check_rules);
      entry.policy.timeout = {};
      entry.policy.timeout_per_case = true;
      commands.fill(test, entry);
      set_verdict_rules(test, entry);
      require_file(folder, test, entry);
      if (entry.state == Entry::State::unusable) files_.insert(folder.path / test.name);
      for (const std::string& need : test.needs) {
        if (const auto found = by_log.find(log_for(need)); found != by_log.end()) entry.after.push_back(found->second);
      }
      // make creates the folder of a test's log, and tests write there.
      entry.on_turn = [place = (folder.path / test.log).parent_path()](Entry& /*due*/) {
        std::error_code unwritable;
        create_directories(place, unwritable);
      };
      if (test.log.empty() && entries.size() > first) entry.queues_behind = {entries.size() - 1};
      if (folder.rules.contains(".NOTPARALLEL")) entry.policy.claims.locks = {"make in " + folder.path.string()};
      entries.push_back(std::move(entry));
    }
    files_.merge(commands.sourced_files);
  }

  void add_notices(const Folder& folder, const std::vector<Test>& tests, Words& notices) const {
    const std::string place = short_path(folder.path.string(), fs::current_path().string());
    if (const Words work = other_work_of(folder); !work.empty()) {
      notices.push_back(
          fmt::format("in {}, make check would also run {}, which cordon does not", place, fmt::join(work, ", ")));
    }
    if (options.builds) return;
    Words missing = needs_of(folder, tests);
    std::erase_if(missing, [&](const std::string& need) {
      std::error_code absent;
      return exists(folder.path / need, absent) || std::ranges::count(tests, need, &Test::name) > 0;
    });
    if (missing.empty()) return;
    notices.push_back(fmt::format("in {}, make check would first make {}{}; --build does that", place, missing.front(),
                                  missing.size() > 1 ? fmt::format(" and {} more", missing.size() - 1) : ""));
  }

  std::set<fs::path> files_;
};

std::shared_ptr<TestSource> open_tree(const fs::path& path, const SourceOptions& options) {
  if (!holds(start_of_file(path / "Makefile", 256), " by automake ")) return nullptr;
  return std::make_shared<AutomakeSource>(automake_source, path, options);
}

}  // namespace
}  // namespace automake

const SourceKind automake_source{.marker = "Makefile of Automake", .tree_key = "automake", .open = automake::open_tree};

}  // namespace cordon
