// Times and sizes as people type them.
#include "base/quantities.hpp"
#include "base/usage_error.hpp"
#include "fuzz/target.hpp"
#include "isolation/text.hpp"

namespace cordon::fuzz {
namespace {

const Target quantity_target("quantity", [](std::string_view input) {
  try {
    if (consume_prefix(input, "size ")) {
      require(parse_size(input) <= std::uint64_t{INT64_MAX}, "a size fits a file offset");
    } else {
      require(parse_duration(input) >= Duration::zero(), "a time is not negative");
    }
  } catch (const UsageError&) {
    // A refusal is a right answer.
  }
});

}  // namespace
}  // namespace cordon::fuzz
