#include "results/case_selector.hpp"

#include <algorithm>

#include "base/unique_names.hpp"

namespace cordon {
namespace {

CaseRecord record_of(const Entry& entry, ListedCase listed) {
  append(listed.tags, entry.tags);
  return {.result = {std::move(listed.id.name), listed.file, listed.line, std::move(listed.tags)},
          .selector = std::move(listed.id.selector),
          .match = listed.id.match,
          .matches = listed.id.matches,
          .policy = &entry.policy,
          .availability = listed.availability};
}

std::vector<CaseRecord> named_cases(const Entry& entry, std::vector<ListedCase> listed) {
  const auto is_unfiltered = [](const ListedCase& one) { return one.availability != Availability::filtered; };
  if (entry.names_its_case && std::ranges::any_of(listed, is_unfiltered))
    std::erase_if(listed, std::not_fn(is_unfiltered));
  std::vector<CaseRecord> cases;
  cases.reserve(listed.size());
  for (ListedCase& one : listed) cases.push_back(record_of(entry, std::move(one)));
  listed = std::vector<ListedCase>();  // a large listing needs the memory now

  std::vector<std::string> names;
  std::vector<std::string*> places;
  names.reserve(cases.size());
  for (const CaseRecord& one : cases) {
    std::string& name = names.emplace_back(one.result.name);
    if (entry.names_its_case) name = cases.size() == 1 ? entry.name : entry.name + "/" + name;
    places.push_back(&name);
  }
  number_repeats(places);
  for (std::size_t index = 0; index < cases.size(); ++index) cases[index].rename(std::move(names[index]));
  return cases;
}

}  // namespace

bool CaseSelector::selects(std::size_t entry, const CaseResult& result) const {
  const Entry& source = entries_[entry];
  return source.serves_others || options_.filter.selects({source.reported_suite(), result.name, result.tags});
}

// A case that went wrong in a shared process may be another's victim, and pass without that one. So when --failed
// selects such a case, the others of its program run too.
bool CaseSelector::selects_victim(std::size_t entry, std::span<const CaseRecord> cases) const {
  if (!options_.past || !options_.filter.needs_past()) return false;
  const Policy policy = entries_[entry].overall_policy();
  const SuitePast& past = options_.past->of_suite(entries_[entry].reported_suite());
  return std::ranges::any_of(cases, [&](const CaseRecord& one) {
    const Status last = named(past.of_case(one.result.name).status, Status::passed);
    const bool may_be_victim = policy.keeps_cases_together()
                                   ? is_bad(last)
                                   : policy.isolation == Isolation::batch && last == Status::unresolved;
    return may_be_victim && selects(entry, one.result);
  });
}

void CaseSelector::assign_policy(std::size_t entry, CaseRecord& one) {
  const Entry& source = entries_[entry];
  std::vector<bool> applies;
  applies.reserve(source.overrides.size());
  for (const Override& rule : source.overrides) {
    applies.push_back(rule.filter.selects({source.reported_suite(), one.result.name, one.result.tags}));
  }
  const auto [place, is_new] = policies_[entry].try_emplace(applies, source.policy);
  Policy& policy = place->second;
  if (is_new) {
    for (std::size_t index = 0; index < applies.size(); ++index) {
      if (applies[index]) source.overrides[index].change.apply_to(policy);
    }
    policy.scale_timeouts(options_.timeout_scale);
  }
  one.policy = &policy;
  one.result.quarantine = policy.quarantine;
}

CaseRecord CaseSelector::make_case(std::size_t entry, std::string name) {
  CaseRecord one = record_of(entries_[entry], {{std::move(name)}});
  assign_policy(entry, one);
  return one;
}

Selection CaseSelector::select(std::size_t entry, const Recognised& recognised, std::vector<ListedCase> listed) {
  const Entry& source = entries_[entry];
  if (listed.empty()) {
    const bool has_none = recognised.result == Recognised::Result::listed;
    listed.push_back({{source.name}, has_none ? Availability::filtered : Availability::runnable});
  }
  Selection selection{recognised, named_cases(source, std::move(listed)), {}, !source.discovered};
  const bool ignores_status = selects_victim(entry, selection.cases);
  // The names of such a program's cases are not known until it has run, but their tags are.
  const bool runs_to_select =
      selection.is_self_listing() && options_.filter.may_select_from(source.reported_suite(), source.tags);
  std::erase_if(selection.cases, [&](CaseRecord& one) {
    if (one.availability != Availability::filtered) {
      if (runs_to_select || selects(entry, one.result)) return false;
      const Candidate candidate{source.reported_suite(), one.result.name, one.result.tags};
      if (ignores_status && options_.filter.could_select(candidate)) return false;
      selection.whole_program &= one.availability == Availability::disabled;
    }
    selection.unselected.push_back(std::move(one.result));
    return true;
  });
  for (CaseRecord& one : selection.cases) assign_policy(entry, one);
  return selection;
}

}  // namespace cordon
