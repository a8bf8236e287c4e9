#include "frameworks/qttest/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <random>
#include <sstream>

namespace cordon::qttest {

Row Row::parse(const std::string& selector) {
  Row row;
  std::istringstream text(selector);
  text >> row.call >> row.siblings >> row.function;
  std::getline(text.ignore(), row.tag);
  std::getline(text, row.selecting);
  return row;
}

std::string Row::selector() const { return fmt::format("{} {} {} {}\n{}", call, siblings, function, tag, selecting); }

std::vector<Invocation> invocations_for(const Run& run) {
  std::vector<Row> rows;
  std::map<std::pair<std::uint32_t, std::string>, std::uint32_t> wanted;
  for (const CaseId& id : run.cases) {
    const Row& row = rows.emplace_back(Row::parse(id.selector));
    ++wanted[{row.call, row.function}];
  }
  std::vector<Invocation> invocations;
  std::map<std::tuple<std::uint32_t, std::string, std::string>, std::size_t> places;
  for (std::uint32_t index = 0; index < rows.size(); ++index) {
    const Row& row = rows[index];
    const std::string tag = wanted[{row.call, row.function}] == row.siblings ? "" : row.selecting;
    const auto [place, is_new] = places.try_emplace({row.call, row.function, tag}, invocations.size());
    if (is_new) invocations.push_back({row.call, row.function, tag});
    invocations[place->second].cases.push_back(index);
  }
  if (run.shuffle_seed != 0) std::shuffle(invocations.begin(), invocations.end(), std::mt19937(run.shuffle_seed));
  std::ranges::stable_sort(invocations, {}, &Invocation::call);
  return invocations;
}

}  // namespace cordon::qttest
