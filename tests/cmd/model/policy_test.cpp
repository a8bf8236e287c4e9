#include "model/policy.hpp"
#include "support/catch.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a change replaces only the fields that it sets, and adds to lists") {
  Policy policy{{.timeout = 7s, .grace = 9s, .claims = {.locks = {"a"}, .slots = 3}}};
  PolicyChange change;
  change.edit<&Policy::grace>() = Policy().grace;
  change.edit<&Policy::claims, &Claims::locks>().emplace_back("b");
  change.edit<&Policy::claims, &Claims::locks>().emplace_back("c");
  change.edit<&Policy::timeout>() = 1s;
  change.unset<&Policy::timeout>();
  change.apply_to(policy);
  CHECK(policy == Policy{{.timeout = 7s, .claims = {.locks = {"a", "b", "c"}, .slots = 3}}});
}

TEST_CASE("cases share a process only if they differ in nothing but how they are judged") {
  CHECK(Policy().can_share_process_with(Policy{{}, true, "a reason"}));
  CHECK_FALSE(Policy().can_share_process_with({.grace = 5s}));
}

}  // namespace
}  // namespace cordon
