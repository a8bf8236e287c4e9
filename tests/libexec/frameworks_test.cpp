#include "frameworks/self_listing.hpp"
#include "support/catch.hpp"

namespace cordon::testing {
namespace {

TEST_CASE("the table of frameworks agrees with the adapters") {
  for (const FrameworkTraits& traits : all_frameworks) {
    CAPTURE(traits.name);
    const Framework* const adapter = framework_named(traits.name);
    REQUIRE(adapter != nullptr);
    CHECK(traits.is_self_listing == (dynamic_cast<const SelfListingFramework*>(adapter) != nullptr));
  }
  CHECK(frameworks().back() == framework_named(plain_framework));
  CHECK(traits_of_framework(console_framework).needs_config);
}

}  // namespace
}  // namespace cordon::testing
