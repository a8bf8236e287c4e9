#include "run/ledger.hpp"

#include <algorithm>
#include <map>

#include "suite/names.hpp"

namespace cordon {

Ledger::Ledger(std::span<const Entry> entries, const Filter& filter, Announce announce, bool keeps_passed_output)
    : entries_(entries),
      filter_(filter),
      announce_(std::move(announce)),
      keeps_passed_output_(keeps_passed_output),
      pages_(entries.size()) {}

void Ledger::enter_listing(std::size_t entry, const Recognised& recognised, std::vector<ListedCase> listed) {
  const Entry& source = entries_[entry];
  Page& page = pages_[entry];
  page.listed = true;
  page.framework = recognised.framework;
  page.dialect = recognised.dialect;
  if (listed.empty()) {
    const bool is_one_case = recognised.result == Recognised::Result::one_case;
    listed.push_back({{source.name}, is_one_case ? Availability::runnable : Availability::filtered});
  }

  std::vector<std::string*> names;
  page.cases.reserve(listed.size());
  for (ListedCase& one : listed) {
    CaseResult result{one.id.name, std::move(one.file), one.line, std::move(one.tags)};
    names.push_back(&page.cases.emplace_back(Case{std::move(one.id), one.availability, std::move(result)}).result.name);
  }
  listed = {};
  number_repeats(names);

  std::erase_if(page.cases, [&](Case& one) {
    if (one.availability != Availability::filtered) {
      if (filter_.selects({source.suite, one.result.name, one.result.tags})) return false;
      page.whole_program &= one.availability == Availability::disabled;
    }
    page.unselected.push_back(std::move(one.result));
    return true;
  });
  page.filtered_out = page.unselected.size();
  for (const Case& one : page.cases) page.runnable += one.availability != Availability::disabled ? 1 : 0;
  if (page.cases.empty()) return;
  page.unselected = {};
  announce_(event::CasesFound{source.suite, page.framework, page.cases.size()});
}

void Ledger::enter_failure(std::size_t entry, std::string framework, Attempt attempt) {
  Page& page = pages_[entry];
  page.listed = page.started = true;
  page.framework = std::move(framework);
  page.cases.push_back({.result = {entries_[entry].name}});
  announce_(event::CasesFound{entries_[entry].suite, page.framework, 1});
  page.cases.back().result.attempts.push_back(std::move(attempt));
  conclude(entry, 0);
}

bool Ledger::enter_attempt(std::size_t entry, std::uint32_t index, Attempt attempt) {
  pages_[entry].started = true;
  Case& one = pages_[entry].cases[index];
  const bool again = one.tally.add(std::move(attempt), entries_[entry].policy, one.result);
  if (!again) conclude(entry, index);
  return again;
}

void Ledger::conclude(std::size_t entry, std::uint32_t index) {
  Case& one = pages_[entry].cases[index];
  one.concluded = true;
  announce_(event::CaseFinished{entries_[entry].suite, one.result});
  if (keeps_passed_output_) return;
  for (Attempt& attempt : one.result.attempts) {
    std::string().swap(attempt.out);
    std::string().swap(attempt.err);
  }
}

void Ledger::conclude_unrun(std::size_t entry, std::uint32_t index, Verdict verdict) {
  Case& one = pages_[entry].cases[index];
  if (one.concluded) return;
  if (one.result.attempts.empty()) {
    one.result.attempts.push_back({std::move(verdict)});
  } else {
    one.result.notes.emplace_back("The run stopped before its last attempt.");
  }
  conclude(entry, index);
}

void Ledger::close(std::size_t entry) {
  Page& page = pages_[entry];
  for (std::uint32_t index = 0; index < page.cases.size(); ++index) {
    if (page.cases[index].availability == Availability::disabled) {
      conclude_unrun(entry, index, {Status::skipped, Cause::none, Stage::unknown, "disabled or hidden"});
      page.started = true;
    }
  }
}

// `filtered` and `not-run` speak of whole suites.
void Ledger::close_suite(std::span<const std::size_t> entries, SuiteResult& suite) {
  bool started = false;
  bool selected = false;
  for (const std::size_t entry : entries) {
    if (!pages_[entry].listed) {
      const Entry& source = entries_[entry];
      pages_[entry].cases.push_back({.result = {source.name}});
      announce_(event::CasesFound{source.suite, "", 1});
    }
    started |= pages_[entry].started;
    selected |= !pages_[entry].cases.empty();
  }
  for (const std::size_t entry : entries) {
    Page& page = pages_[entry];
    if (suite.framework.empty()) suite.framework = page.framework;
    if (selected) {
      suite.filtered_out += page.filtered_out;
    } else {
      announce_(event::CasesFound{suite.name, page.framework, page.unselected.size()});
      for (CaseResult& result : page.unselected) page.cases.push_back({.result = std::move(result)});
    }
    if (started) close(entry);
    const Verdict unrun = started ? Verdict{Status::blocked, Cause::cancelled, Stage::unknown, "the run stopped first"}
                          : selected ? Verdict{Status::not_run}
                                     : Verdict{Status::filtered};
    for (std::uint32_t index = 0; index < page.cases.size(); ++index) conclude_unrun(entry, index, unrun);
    if (entries.size() == 1) suite.cases.reserve(page.cases.size());
    for (Case& one : page.cases) suite.cases.push_back(std::move(one.result));
    page = {};
  }
}

std::vector<SuiteResult> Ledger::close_all() {
  std::vector<SuiteResult> suites;
  std::map<std::string_view, std::vector<std::size_t>> entries_of;
  for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
    std::vector<std::size_t>& members = entries_of[entries_[entry].suite];
    if (members.empty()) suites.push_back({entries_[entry].suite});
    members.push_back(entry);
  }
  for (SuiteResult& suite : suites) close_suite(entries_of[suite.name], suite);
  return suites;
}

}  // namespace cordon
