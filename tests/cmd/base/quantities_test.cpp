#include "base/quantities.hpp"
#include "base/usage_error.hpp"
#include "support/catch.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;

TEST_CASE("times and sizes are read as people type them") {
  CHECK(parse_duration("90") == 90s);
  CHECK(parse_duration("1.5m") == 90s);
  CHECK(parse_duration("1h 30 min") == 90min);
  CHECK(parse_duration("250ms") == 250ms);
  CHECK(parse_size("64K") == 65536);
  for (const char* const text : {"", "s", "-1", "5 parsecs", "1m30", "nan", "inf", "99999999999h"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(parse_duration(text), UsageError);
  }
}

}  // namespace
}  // namespace cordon
