#include "frameworks/boost_test/selection.hpp"

#include <algorithm>
#include <charconv>

#include "isolation/text.hpp"

namespace cordon::boost_test {
namespace {

// The kernel refuses an argument of 128 KiB.
constexpr std::size_t longest_filter = 100'000;

using Units = std::vector<std::size_t>;

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t next = std::min(text.find(separator, start), text.size());
    if (next > start) parts.push_back(text.substr(start, next - start));
    start = next + 1;
  }
  return parts;
}

// A star counts only at either end.
bool name_matches(std::string_view pattern, std::string_view name) {
  const bool open_start = consume_prefix(pattern, "*");
  const bool open_end = pattern.ends_with('*');
  pattern.remove_suffix(open_end ? 1 : 0);
  if (open_start) return open_end ? holds(name, pattern) : name.ends_with(pattern);
  return open_end ? name.starts_with(pattern) : name == pattern;
}

// "@label", or a path with a list of patterns for each level.
void add_matches(const Tree& tree, std::string_view filter, Units& found) {
  const std::vector<std::string_view> levels = split(filter, '/');
  for (std::size_t unit = 1; unit < tree.size();) {
    bool matches = false;
    bool descends = true;
    if (filter.starts_with('@')) {
      matches = std::count(tree[unit].labels.begin(), tree[unit].labels.end(), filter.substr(1)) != 0;
    } else if (const std::size_t depth = lineage(tree, unit).size(); depth <= levels.size()) {
      const std::vector<std::string_view> patterns = split(levels[depth - 1], ',');
      descends = std::ranges::any_of(patterns,
                                     [&](std::string_view pattern) { return name_matches(pattern, tree[unit].name); });
      matches = descends && depth == levels.size();
    }
    if (matches) found.push_back(unit);
    unit = descends && !matches ? unit + 1 : tree[unit].end;
  }
}

struct Filtered {
  std::vector<bool> enabled;
  bool starts_from_nothing = false;  // a filter without + or ! was given
};

Filtered apply_filters(const Tree& tree, std::span<const std::string> filters) {
  Filtered result;
  Units to_enable;
  Units to_disable;
  for (const std::string& list : filters) {
    for (const std::string_view filter : split(list, ':')) {
      const bool has_sign = filter.starts_with('!') || filter.starts_with('+');
      result.starts_from_nothing |= !has_sign;
      add_matches(tree, filter.substr(has_sign ? 1 : 0), filter.starts_with('!') ? to_disable : to_enable);
    }
  }
  std::vector<bool>& enabled = result.enabled;
  for (const Unit& unit : tree) enabled.push_back(unit.enabled && !result.starts_from_nothing);

  const auto enable = [&](std::size_t unit) {
    enabled[unit] = true;
    for (const std::size_t dependency : tree[unit].dependencies) {
      if (!enabled[dependency]) to_enable.push_back(dependency);
    }
  };
  while (!to_enable.empty()) {
    const std::size_t unit = to_enable.back();
    to_enable.pop_back();
    if (enabled[unit]) continue;
    for (std::size_t member = unit; member < tree[unit].end; ++member) enable(member);
    for (std::size_t suite = tree[unit].parent; suite != 0; suite = tree[suite].parent) enable(suite);
  }
  for (const std::size_t unit : to_disable) {
    for (std::size_t member = unit; member < tree[unit].end; ++member) enabled[member] = false;
  }
  return result;
}

// Boost replaces such bytes when it registers a case, but a program can set a name itself.
bool can_be_named(std::string_view name) {
  return !name.empty() && name.find_first_of(":,/") == std::string_view::npos && name.find_first_of("*@+!") != 0 &&
         !name.ends_with('*');
}

// A filter that excludes the siblings of the unit and of its suites. Empty if no filter can express that.
std::string excluding_others(const Tree& tree, std::size_t unit) {
  std::string filter;
  std::string path;
  for (const std::size_t step : lineage(tree, unit)) {
    const std::size_t suite = tree[step].parent;
    std::string names;
    for (std::size_t other = suite + 1; other < tree[suite].end; other = tree[other].end) {
      if (!can_be_named(tree[other].name)) return {};
      if (other != step) names.append(names.empty() ? "" : ",").append(tree[other].name);
    }
    if (!names.empty()) filter.append(filter.empty() ? "!" : ":!").append(path).append(names);
    path += tree[step].name + "/";
  }
  return filter.size() <= longest_filter ? filter : "";
}

}  // namespace

std::vector<ListedCase> list_cases(const Tree& tree, std::span<const std::string> filters, bool main_adds_filters) {
  const Filtered filtered = apply_filters(tree, filters);
  // Boost skips a case whose dependency is switched off; selecting that case would switch the dependency on.
  std::vector<bool> held_back(tree.size());
  std::vector<ListedCase> cases;
  for (const std::size_t index : running_order(tree)) {
    const Unit& unit = tree[index];
    ListedCase listed{{"", std::to_string(unit.expected_failures)}, Availability::runnable, unit.file, unit.line};
    bool nameable = true;
    held_back[index] = !filtered.enabled[index];
    for (const std::size_t step : lineage(tree, index)) {
      listed.id.name += (tree[step].parent == 0 ? "" : "/") + tree[step].name;
      nameable &= can_be_named(tree[step].name);
      for (const std::string& label : tree[step].labels) {
        if (std::count(listed.tags.begin(), listed.tags.end(), label) == 0) listed.tags.push_back(label);
      }
      for (const std::size_t dependency : tree[step].dependencies) {
        // Its dependencies run with it, and a crash in one of them must not be blamed on an unrelated case.
        listed.availability = Availability::runs_alone;
        for (std::size_t member = dependency; member < tree[dependency].end; ++member) {
          if (held_back[member]) held_back[index] = true;
        }
      }
    }
    if (main_adds_filters && listed.availability == Availability::runnable) {
      listed.id.selector += excluding_others(tree, index);
      listed.availability = Availability::runs_alone;
    }
    if (!nameable) listed.availability = Availability::unselectable;
    if (held_back[index]) listed.availability = Availability::disabled;
    if (!filtered.enabled[index] && (unit.enabled || filtered.starts_from_nothing)) {
      listed.availability = Availability::filtered;
    }
    cases.push_back(std::move(listed));
  }
  return cases;
}

std::uint32_t expected_failures(const CaseId& id) {
  std::uint32_t count = 0;
  std::from_chars(id.selector.data(), id.selector.data() + id.selector.size(), count);
  return count;
}

// Siblings share a filter, as in "suite/one,two", since Boost walks its tree once for each.
std::vector<std::string> filters_for(const Run& run, std::span<const std::string> users_filters) {
  std::vector<std::string> filters(users_filters.begin(), users_filters.end());
  const std::string& selector = run.cases.front().selector;
  if (run.cases.size() == 1 && selector.find('!') != std::string::npos) {
    filters.push_back(selector.substr(selector.find('!')));
    return filters;
  }
  if (run.whole_program) return filters;
  filters.clear();
  std::string_view last_suite;
  for (const CaseId& id : run.cases) {
    const std::string_view suite = std::string_view(id.name).substr(0, id.name.rfind('/') + 1);
    if (!filters.empty() && suite == last_suite && filters.back().size() < longest_filter) {
      filters.back().append(",").append(id.name, suite.size());
    } else {
      filters.push_back(id.name);
    }
    last_suite = suite;
  }
  return filters;
}

}  // namespace cordon::boost_test
