// The expressions of -k.
#include "model/filter.hpp"

#include "base/usage_error.hpp"
#include "fuzz/target.hpp"

namespace cordon::fuzz {
namespace {

const Target filter_target("filter", [](std::string_view input) {
  if (!input.empty()) {
    require(Filter("name:" + Filter::quoted(input)).selects({"suite", input}), "a quoted name selects its case");
  }
  try {
    const Filter filter(input);
    const std::vector<std::string> tags{"slow", "caf\xc3\xa9"};
    for (const Candidate& one : {Candidate{"dir/parser_tests", "Parser.Empty", tags}, Candidate{input, input}}) {
      require(!filter.selects(one) || filter.may_select_from(one.suite), "a selected case's suite is listed");
      require(!filter.selects(one) || filter.could_select(one), "a selected case could be selected");
    }
  } catch (const UsageError&) {
    // A refusal is a right answer.
  }
});

}  // namespace
}  // namespace cordon::fuzz
