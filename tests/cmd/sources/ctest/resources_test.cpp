#include "sources/ctest/resources.hpp"

#include <algorithm>
#include <random>

#include "refusal.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"

namespace cordon::testing {
namespace {

bool fits_by_brute_force(std::vector<std::uint32_t> room, const ResourceGroups& groups, std::size_t next = 0) {
  if (next == groups.size()) return true;
  const std::uint32_t need = groups[next][0].slots;
  for (std::uint32_t& slots : room) {
    if (slots < need) continue;
    slots -= need;
    if (fits_by_brute_force(room, groups, next + 1)) return true;
    slots += need;
  }
  return false;
}

TEST_CASE("an allocation is described as ctest describes it") {
  CtestResources pool({{"gpus", "0", 2}, {"gpus", "1", 4}, {"chips", "card", 1}});
  const auto taken = pool.take({{{"gpus", 2}, {"gpus", 4}, {"chips", 1}}});
  REQUIRE(taken);
  CHECK(taken->environment == Words{"CTEST_RESOURCE_GROUP_COUNT=1", "CTEST_RESOURCE_GROUP_0_CHIPS=id:card,slots:1",
                                    "CTEST_RESOURCE_GROUP_0_GPUS=id:0,slots:2;id:1,slots:4",
                                    "CTEST_RESOURCE_GROUP_0=chips,gpus"});
  CHECK(pool.take({})->environment == Words{"CTEST_RESOURCE_GROUP_COUNT=0"});
}

TEST_CASE("what is taken is not given twice, and a refusal takes nothing") {
  CtestResources pool({{"gpus", "0", 2}, {"chips", "0", 1}});
  const ResourceGroups one_gpu = {{{"gpus", 2}}};
  const auto taken = pool.take(one_gpu);
  REQUIRE(taken);
  CHECK_FALSE(pool.take({{{"chips", 1}, {"gpus", 1}}}));
  CHECK(pool.could_ever_hold(one_gpu));
  CHECK_FALSE(pool.could_ever_hold({{{"gpus", 3}}}));
  CHECK_FALSE(pool.could_ever_hold({{{"tapes", 1}}}));
  pool.give_back(*taken);
  CHECK(pool.take({{{"chips", 1}, {"gpus", 2}}}));
}

TEST_CASE("seeded needs are met exactly when some packing meets them") {
  std::mt19937 random(7);
  const auto up_to = [&](std::uint32_t most) { return static_cast<std::uint32_t>(1 + random() % most); };
  for (int round = 0; round < 1000; ++round) {
    std::vector<Resource> resources;
    std::vector<std::uint32_t> room(up_to(4));
    for (std::uint32_t& slots : room) resources.push_back({"gpus", std::to_string(resources.size()), slots = up_to(9)});
    ResourceGroups groups(up_to(6));
    for (auto& group : groups) group = {{"gpus", up_to(5)}};
    const auto taken = CtestResources(resources).take(groups);
    REQUIRE(taken.has_value() == fits_by_brute_force(room, groups));
    if (!taken) continue;
    for (const Allocation::Share& share : taken->shares) {
      REQUIRE(room.at(share.resource) >= share.slots);
      room[share.resource] -= share.slots;
    }
  }
}

TEST_CASE("a resource specification is read, or refused with the reason") {
  const Workspace workspace;
  const auto load = [&](const std::string& text) { return load_resource_spec(workspace.write("spec.json", text)); };
  const auto with = [](const std::string& gpus) {
    return "\xef\xbb\xbf{\"version\": {\"major\": 1, \"minor\": 0},\r\n\"local\": [{\"gpus\": [" + gpus + "]}]}";
  };
  const CtestResources pool = load(with(R"({"id": "a"}, {"id": "b", "slots": 3})"));
  CHECK(pool.could_ever_hold({{{"gpus", 3}}, {{"gpus", 1}}}));
  CHECK_FALSE(pool.could_ever_hold({{{"gpus", 3}}, {{"gpus", 2}}}));

  CHECK(contains(refusal_of([&] { load("{"); }), "parse error"));
  CHECK(contains(refusal_of([&] { load("[]"); }), "\"version\""));
  CHECK(contains(refusal_of([&] { load(with(R"({"id": "A"})")); }), "\"id\""));
  CHECK(contains(refusal_of([&] { load(with(R"({"id": "a", "slots": -1})")); }), "\"slots\""));
  CHECK(contains(refusal_of([&] { load_resource_spec(workspace.path() / "absent"); }), "absent: No such file"));
}

}  // namespace
}  // namespace cordon::testing
