#include "verdict/polluter_search.hpp"

#include <algorithm>
#include <map>
#include <span>

namespace cordon {
namespace {

class Search {
 public:
  Search(CaseSet suspects, const std::function<bool(const CaseSet&)>& ask) : ask_(ask) {
    std::ranges::sort(suspects);
    answers_ = {{{}, false}, {std::move(suspects), true}};
  }

  bool breaks(CaseSet cases, std::span<const std::uint32_t> more = {}) {
    cases.insert(cases.end(), more.begin(), more.end());
    std::ranges::sort(cases);
    const auto known = answers_.find(cases);
    return known != answers_.end() ? known->second : answers_.emplace(cases, ask_(cases)).first->second;
  }

  // The shortest prefix of the pool that breaks it ends with a needed case, and any other needed case lies before that.
  // Searching prefixes, and not halves, also copes with a case that cleans up after a polluter.
  CaseSet needed_from(std::span<const std::uint32_t> pool) {
    CaseSet needed;
    while (!breaks(needed)) {
      std::size_t passing = 0;
      std::size_t breaking = pool.size();
      while (breaking - passing > 1) {
        const std::size_t middle = (passing + breaking) / 2;
        (breaks(needed, pool.first(middle)) ? breaking : passing) = middle;
      }
      needed.push_back(pool[passing]);
      pool = pool.first(passing);
    }
    return without_unneeded(needed);
  }

 private:
  CaseSet without_unneeded(const CaseSet& cases) {
    for (const std::uint32_t one : cases) {
      CaseSet others = cases;
      std::erase(others, one);
      if (breaks(others)) return without_unneeded(others);
    }
    return cases;
  }

  const std::function<bool(const CaseSet&)>& ask_;
  std::map<CaseSet, bool> answers_;
};

}  // namespace

CaseSet smallest_breaking_set(const CaseSet& suspects, const std::function<bool(const CaseSet&)>& breaks) {
  Search search(suspects, breaks);
  CaseSet pool = suspects;
  CaseSet best = search.needed_from(pool);
  for (CaseSet latest = best; best.size() > 1;) {
    std::erase_if(pool, [&](std::uint32_t one) { return std::ranges::count(latest, one) > 0; });
    if (!search.breaks(pool)) break;
    latest = search.needed_from(pool);
    if (latest.size() < best.size()) best = latest;
  }
  return best;
}

}  // namespace cordon
