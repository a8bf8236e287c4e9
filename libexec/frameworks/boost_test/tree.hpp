// A module's tree of suites and cases, as --list_content=DOT gives it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cordon::boost_test {

struct Unit {
  std::string name;
  std::string file;
  std::uint32_t line = 0;
  bool is_suite = false;
  bool enabled = false;  // when nothing is filtered
  std::uint32_t expected_failures = 0;
  std::vector<std::string> labels;
  std::vector<std::size_t> dependencies;
  std::size_t parent = 0;
  std::size_t end = 0;  // its descendants are the units between it and this one
};

// The master suite is first, and each suite comes before its members.
using Tree = std::vector<Unit>;

// Returns nothing unless the listing is complete.
std::optional<Tree> parse_tree(std::string_view dot);

// The unit and its suites, outermost first, without the master suite.
std::vector<std::size_t> lineage(const Tree& tree, std::size_t unit);

// The cases in the order in which Boost runs them: as declared, but after what they depend on.
std::vector<std::size_t> running_order(const Tree& tree);

}  // namespace cordon::boost_test
