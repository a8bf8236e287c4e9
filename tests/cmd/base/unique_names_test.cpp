#include "base/unique_names.hpp"
#include "support/catch.hpp"

namespace cordon {
namespace {

TEST_CASE("repeated names are numbered, skipping names in use") {
  std::vector<std::string> names{"a", "a", "a #2", "b", "a"};
  std::vector<std::string*> pointers;
  pointers.reserve(names.size());
  for (std::string& name : names) pointers.push_back(&name);
  number_repeats(pointers);
  CHECK(names == std::vector<std::string>{"a", "a #3", "a #2", "b", "a #4"});
}

}  // namespace
}  // namespace cordon
