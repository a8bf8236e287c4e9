#include "frameworks/boost_test/tree.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <unordered_map>

#include "frameworks/numbers.hpp"
#include "isolation/text.hpp"

namespace cordon::boost_test {
namespace {

// Nothing in a label is escaped, so it ends only where the edge from its parent follows.
class DotParser {
 public:
  explicit DotParser(std::string_view dot) : rest_(dot) {}

  std::optional<Tree> parse() {
    // It may stand among other output.
    if (!take_until("digraph G {rankdir=LR;\n") || !read_unit()) return std::nullopt;
    while (!open_.empty()) {
      if (consume_prefix(rest_, "}\n")) {
        tree_[open_.back().index].end = tree_.size();
        open_.pop_back();
      } else if (!read_unit()) {
        return std::nullopt;
      }
    }
    for (const auto& [unit, id] : dependencies_) {
      const auto found = index_of_.find(id);
      if (found == index_of_.end()) return std::nullopt;
      tree_[unit].dependencies.push_back(found->second);
    }
    return consume_prefix(rest_, "}\n") ? std::optional(std::move(tree_)) : std::nullopt;
  }

 private:
  struct OpenSuite {
    std::size_t index;
    std::string_view id;
  };

  std::optional<std::string_view> take_until(std::string_view mark) {
    const std::size_t place = rest_.find(mark);
    if (place == std::string_view::npos) return std::nullopt;
    const std::string_view text = rest_.substr(0, place);
    rest_.remove_prefix(place + mark.size());
    return text;
  }

  static bool read_label(std::string_view label, Unit& unit) {
    static const RE2 fields(
        fmt::format(
            R"((?s)(.*?)\|([^|]*)\(({0})\)(?:\|timeout={0})?(?:\|expected failures=({0}))?(?:\|labels: @(.*))?)",
            grouped_number),
        RE2::Latin1);
    std::string line;
    std::string expected;
    std::string labels;
    if (!RE2::FullMatch({label.data(), label.size()}, fields, &unit.name, &unit.file, &line, &expected, &labels)) {
      return false;
    }
    unit.line = value_of(line);
    constexpr std::size_t most_digits = 9;
    unit.expected_failures = value_of(ungrouped(expected).substr(0, most_digits));
    for (std::size_t start = 0; start < labels.size();) {
      const std::size_t next = std::min(labels.find(" @", start), labels.size());
      unit.labels.push_back(labels.substr(start, next - start));
      start = next + 2;
    }
    return true;
  }

  bool read_unit() {
    const auto id = take_until("[shape=");
    const auto style = take_until(",label=\"");
    if (!id || !style) return false;
    const bool is_master = open_.empty();
    const auto label = take_until(is_master ? "\"];\n" : fmt::format("\"];\n{} -> {};\n", open_.back().id, *id));
    const std::size_t index = tree_.size();
    Unit unit{.enabled = style->ends_with("green"), .parent = is_master ? 0 : open_.back().index, .end = index + 1};
    if (!label || (!is_master && !read_label(*label, unit))) return false;
    for (const std::string edge = fmt::format("{} -> ", *id); consume_prefix(rest_, edge);) {
      dependencies_.emplace_back(index, take_until("[color=red,style=dotted,constraint=false];\n").value_or(""));
    }
    unit.is_suite = consume_prefix(rest_, "{\n");
    if (unit.is_suite) open_.push_back({index, *id});
    index_of_[*id] = index;
    tree_.push_back(std::move(unit));
    return !open_.empty();
  }

  std::string_view rest_;
  Tree tree_;
  std::vector<OpenSuite> open_;
  std::unordered_map<std::string_view, std::size_t> index_of_;
  std::vector<std::pair<std::size_t, std::string_view>> dependencies_;
};

// Among siblings, a unit ranks above another if it, or one of its members, depends on something in that other.
class Ranks {
 public:
  explicit Ranks(const Tree& tree) : earlier_(tree.size()), ranks_(tree.size()) {
    for (std::size_t unit = 0; unit < tree.size(); ++unit) {
      for (const std::size_t dependency : tree[unit].dependencies) {
        const std::vector<std::size_t> own = lineage(tree, unit);
        const std::vector<std::size_t> other = lineage(tree, dependency);
        const auto [later, earlier] = std::mismatch(own.begin(), own.end(), other.begin(), other.end());
        if (later != own.end() && earlier != other.end()) earlier_[*later].push_back(*earlier);
      }
    }
  }

  std::size_t of(std::size_t unit) {
    if (ranks_[unit] != 0) return ranks_[unit];
    ranks_[unit] = 1;
    for (const std::size_t earlier : earlier_[unit]) {
      const std::size_t above = of(earlier) + 1;
      ranks_[unit] = std::max(ranks_[unit], above);
    }
    return ranks_[unit];
  }

 private:
  std::vector<std::vector<std::size_t>> earlier_;
  std::vector<std::size_t> ranks_;
};

}  // namespace

std::optional<Tree> parse_tree(std::string_view dot) { return DotParser(dot).parse(); }

std::vector<std::size_t> lineage(const Tree& tree, std::size_t unit) {
  std::vector<std::size_t> units;
  for (; unit != 0; unit = tree[unit].parent) units.push_back(unit);
  std::reverse(units.begin(), units.end());
  return units;
}

std::vector<std::size_t> running_order(const Tree& tree) {
  Ranks ranks(tree);
  std::vector<std::size_t> cases;
  for (std::vector<std::size_t> stack{0}; !stack.empty();) {
    const std::size_t unit = stack.back();
    stack.pop_back();
    if (!tree[unit].is_suite) cases.push_back(unit);
    std::vector<std::pair<std::size_t, std::size_t>> members;
    for (std::size_t member = unit + 1; member < tree[unit].end; member = tree[member].end) {
      members.emplace_back(ranks.of(member), member);
    }
    std::sort(members.rbegin(), members.rend());
    for (const auto& member : members) stack.push_back(member.second);
  }
  return cases;
}

}  // namespace cordon::boost_test
