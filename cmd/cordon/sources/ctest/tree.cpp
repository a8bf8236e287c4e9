#include "sources/ctest/tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "base/append.hpp"
#include "base/unique_names.hpp"
#include "base/usage_error.hpp"
#include "sources/ctest/discovered.hpp"
#include "sources/ctest/listing.hpp"
#include "sources/ctest/properties.hpp"
#include "sources/ctest/selection.hpp"
#include "sources/ctest/test_launcher.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;
using ctest::Test;
using Indexes = std::vector<std::size_t>;

Duration default_timeout(const fs::path& tree, const CtestOptions& options) {
  if (options.timeout > Duration::zero()) return *options.timeout;
  const fs::path newer = tree / "CTestConfiguration.ini";
  const fs::path settings = exists(newer) ? newer : tree / "DartConfiguration.tcl";
  return ctest::seconds_in(ctest::setting_in(settings, "TimeOut:").value_or("0"));
}

// The program's own name stays, even if it is a link.
std::string path_from(const fs::path& tree, const fs::path& program) {
  std::error_code error;
  const fs::path folder = relative(program.parent_path(), tree, error);
  return error ? program : (folder / program.filename()).lexically_normal();
}

void name_entries(const fs::path& tree, const std::vector<Test>& tests, std::vector<Entry>& entries) {
  std::vector<std::optional<ctest::Discovery>> discoveries;
  std::map<std::string, std::string> suites;  // by program
  std::map<std::tuple<std::string_view, std::string_view>, std::size_t> namesakes;
  std::vector<std::string*> names;
  for (std::size_t index = 0; index < tests.size(); ++index) {
    names.push_back(&entries[index].name);
    const auto& discovery = discoveries.emplace_back(recognise_discovery(tests[index]));
    if (!discovery) continue;
    const auto [suite, is_new] = suites.try_emplace(discovery->program);
    if (is_new) suite->second = path_from(tree, discovery->program);
    ++namesakes[{suite->first, tests[index].name}];
  }
  for (auto& [program, suite] : suites) names.push_back(&suite);
  number_repeats(names);

  for (std::size_t index = 0; index < tests.size(); ++index) {
    Entry& entry = entries[index];
    entry.suite = entry.name;
    auto& discovery = discoveries[index];
    if (!discovery) continue;
    entry.names_its_case = true;
    const std::string& suite = suites.at(discovery->program);
    // Where a program has two cases of one name, each of their tests runs both.
    if (discovery->runs_as_written || namesakes.at({discovery->program, tests[index].name}) > 1) {
      entry.suite = suite;
      continue;
    }
    entry.discovered = DiscoveredCase{suite, std::move(discovery->arguments), std::move(discovery->name)};
    // At most the stock pattern for skips, which the framework's report shows.
    entry.policy.expectation.heeds_reported_skips = !entry.policy.expectation.patterns.empty();
    entry.policy.expectation.patterns.clear();
    entry.program.keep_output = false;
  }
}

void order_entries(const std::vector<Test>& tests, std::vector<Entry>& entries) {
  std::unordered_map<std::string_view, std::size_t> first_named;
  std::unordered_map<std::string_view, Indexes> setups;
  std::unordered_map<std::string_view, Indexes> before_cleanup;
  for (std::size_t index = 0; index < tests.size(); ++index) {
    first_named.try_emplace(tests[index].name, index);
    for (const std::string& fixture : entries[index].fixtures.sets_up) {
      setups[fixture].push_back(index);
      before_cleanup[fixture].push_back(index);
    }
    for (const std::string& fixture : entries[index].fixtures.needs) before_cleanup[fixture].push_back(index);
  }
  for (std::size_t index = 0; index < tests.size(); ++index) {
    Indexes& after = entries[index].after;
    // ctest lists the order of fixtures among DEPENDS too, but by name, which does not tell namesakes apart.
    for (const std::string& fixture : entries[index].fixtures.needs) append(after, setups[fixture]);
    for (const std::string& fixture : entries[index].fixtures.cleans_up) append(after, before_cleanup[fixture]);
    std::erase(after, index);
    for (const std::string& name : tests[index].list("DEPENDS")) {
      if (const auto found = first_named.find(name); found != first_named.end()) after.push_back(found->second);
    }
    std::sort(after.begin(), after.end());
    after.erase(std::unique(after.begin(), after.end()), after.end());
  }
}

void refuse_cycles(const std::vector<Entry>& entries) {
  enum class Mark : std::uint8_t { unseen, on_path, done };
  struct Visit {
    std::size_t entry;
    std::size_t followed = 0;
  };
  std::vector<Mark> marks(entries.size());
  std::vector<Visit> path;
  const auto enter = [&](std::size_t entry) {
    if (marks[entry] == Mark::done) return;
    if (marks[entry] == Mark::on_path) {
      std::string cycle;
      for (const Visit& step : path) {
        if (step.entry == entry || !cycle.empty()) cycle += entries[step.entry].name + " -> ";
      }
      throw UsageError(
          fmt::format("tests wait for each other, through DEPENDS or fixtures: {}{}", cycle, entries[entry].name));
    }
    marks[entry] = Mark::on_path;
    path.push_back({entry});
  };
  for (std::size_t root = 0; root < entries.size(); ++root) {
    for (enter(root); !path.empty();) {
      Visit& step = path.back();
      if (const Indexes& after = entries[step.entry].after; step.followed < after.size()) {
        enter(after[step.followed++]);
      } else {
        marks[step.entry] = Mark::done;
        path.pop_back();
      }
    }
  }
}

void check_generated_resources(const std::vector<Entry>& entries) {
  const Entry* generator = nullptr;
  for (const Entry& entry : entries) {
    if (entry.writes_resource_spec.empty()) continue;
    const auto refuse = [&](std::string_view why) {
      throw UsageError(fmt::format("{} sets GENERATED_RESOURCE_SPEC_FILE, {}", entry.name, why));
    };
    if (generator != nullptr) refuse(fmt::format("and so does {}; only one test may", generator->name));
    if (entry.fixtures.sets_up.size() != 1) refuse("so it must set up exactly one fixture");
    if (!entry.writes_resource_spec.starts_with('/')) refuse("which must be an absolute path");
    generator = &entry;
  }
  if (generator == nullptr) return;
  const std::string& fixture = generator->fixtures.sets_up.front();
  for (const Entry& entry : entries) {
    if (entry.policy.claims.resource_groups.empty() || std::ranges::count(entry.fixtures.needs, fixture) > 0) continue;
    throw UsageError(
        fmt::format("{} has RESOURCE_GROUPS, so it must require the fixture {}, which generates the resources",
                    entry.name, fixture));
  }
}

}  // namespace

bool is_ctest_tree(const fs::path& folder) {
  std::error_code error;
  return is_regular_file(folder / "CTestTestfile.cmake", error);
}

CtestTree load_ctest_tree(const fs::path& folder, const CtestOptions& options) {
  if (!is_ctest_tree(folder)) {
    throw UsageError(fmt::format("{} has no CTestTestfile.cmake; configure a project that calls enable_testing() there",
                                 folder.string()));
  }
  const fs::path root = canonical(folder);
  ctest::Listing listing = ctest::list_tests(root, options.configuration, options.environment);
  ctest::separate_launchers(root, listing.tests);
  CtestTree tree{
      .environment = listing.environment, .before_tests = listing.before_tests, .after_tests = listing.after_tests};
  if (!listing.resource_spec_file.empty()) tree.resource_spec_file = root / listing.resource_spec_file;

  ctest::PropertyReader reader(root, listing, default_timeout(root, options));
  tree.entries.reserve(listing.tests.size());
  for (const Test& test : listing.tests) {
    tree.entries.push_back(reader.entry_for(test));
    tree.ctest_names.push_back(test.name);
  }
  tree.notices = reader.notices();
  name_entries(root, listing.tests, tree.entries);
  order_entries(listing.tests, tree.entries);
  refuse_cycles(tree.entries);
  check_generated_resources(tree.entries);
  ctest::select_entries(tree, root, options, listing.most_groups);
  return tree;
}

}  // namespace cordon
