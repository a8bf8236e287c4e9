#include <algorithm>

#include "base/usage_error.hpp"
#include "results/suite_results.hpp"
#include "sources/shard.hpp"
#include "support/catch.hpp"

namespace cordon {
namespace {

using CaseNames = std::vector<std::string>;

// One entry, as far as the store knows it.
struct OneEntry {
  void list(const CaseNames& names) {
    std::vector<ListedCase> listed;
    for (const std::string& name : names) listed.push_back({{name}});
    collector.emplace(entries, options, store).add_listed(0, {Recognised::Result::listed, "made-up"}, listed);
  }

  [[nodiscard]] CaseNames left_to_run() const {
    CaseNames names;
    for (const CaseRecord& one : store.of(0).cases) {
      if (!one.concluded) names.push_back(one.result.name);
    }
    return names;
  }

  std::vector<Entry> entries{{.suite = "suite", .name = "suite"}};
  RunOptions options;
  CaseNames finished;
  ResultStore store{entries, OutputUse::all_in_events, [this](const Event& event) {
                      if (const auto* const one = std::get_if<event::CaseFinished>(&event))
                        finished.push_back(one->result.name);
                    }};
  std::optional<CaseCollector> collector;
};

TEST_CASE("selection numbers repeated names, and then applies the filter and the overrides") {
  OneEntry one;
  one.options.filter = Filter("a*");
  one.entries[0].overrides.push_back({Filter("ab")});
  one.entries[0].overrides[0].change.edit<&Policy::retries>() = 3;
  one.list({"aa", "b", "aa", "ab"});
  CHECK(one.left_to_run() == CaseNames{"aa", "aa #2", "ab"});
  CHECK((one.store.of(0).filtered_out == 1 && !one.store.of(0).whole_program));
  CHECK((one.store.at(0, 0).policy->retries == 0 && one.store.at(0, 2).policy->retries == 3));
}

TEST_CASE("sharding gives each case to one shard") {
  const CaseNames all{"a", "b", "c", "d", "e", "f", "g", "h"};
  CaseNames together;
  for (std::uint32_t index = 1; index <= 3; ++index) {
    OneEntry one;
    one.options.shard = std::make_shared<Shard>(index, 3, one.entries, std::span<const Timing>());
    one.list(all);
    std::ranges::copy(one.left_to_run(), std::back_inserter(together));
    CHECK(one.store.of(0).is_partial);
  }
  CHECK(std::ranges::is_permutation(together, all));
}

TEST_CASE("resuming keeps the recorded results") {
  OneEntry one;
  one.options.resume_state = std::make_shared<ResumeState>();
  RecordedEntry& recorded = one.options.resume_state->entries.emplace_back();
  for (const char* const name : {"b", "gone"})
    recorded.cases.push_back({{.name = name, .attempts = {{{Status::failed}}}}});
  SECTION("whether or not the listing still names them") {
    one.list({"a", "b"});
    CHECK(one.left_to_run() == CaseNames{"a"});
    CHECK(one.store.has_failure());
    const auto suites = close_suites(one.entries, nullptr, one.store, *one.collector, {});
    CHECK(one.finished == CaseNames{"b", "gone", "a"});
    CHECK(suites.at(0).counts()[Status::failed] == 2);
  }
  SECTION("and refuses a listing that has shrunk") {
    recorded.size = 3;
    CHECK_THROWS_AS(one.list({"a", "b"}), UsageError);
  }
}

TEST_CASE("the store announces a case once, and then drops its output") {
  OneEntry one;
  one.list({"a"});
  one.store.add_attempt(0, 0, {.verdict = {Status::passed}, .out = "noise"});
  one.store.conclude(0, 0, Finality::provisional);
  one.store.conclude(0, 0, Finality::final);
  CHECK(one.finished == CaseNames{"a"});
  CHECK(one.store.at(0, 0).result.is_provisional);
  CHECK(one.store.at(0, 0).result.attempt().out.empty());
}

}  // namespace
}  // namespace cordon
