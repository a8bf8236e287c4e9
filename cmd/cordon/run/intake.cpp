#include "run/intake.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "run/artifacts.hpp"
#include "suite/usage_error.hpp"

namespace cordon {
namespace {

void place_on_timeline(std::size_t slot, const Work& work, Duration earlier, Judgement& judgement) {
  for (std::size_t place = 0; place < judgement.attempts.size(); ++place) {
    std::optional<Attempt>& attempt = judgement.attempts[place];
    if (!attempt) continue;
    const auto start = work.case_starts.find(place);
    attempt->slot = static_cast<std::uint32_t>(slot);
    attempt->started = earlier + (start == work.case_starts.end() ? work.started : start->second);
  }
}

}  // namespace

void Intake::take_resource_spec(const std::string& path, Judgement& judgement) {
  Verdict& verdict = judgement.attempts[judgement.speaker]->verdict;
  try {
    if (verdict.status == Status::passed) claims.use_resources(load_resource_spec(path));
  } catch (const UsageError& error) {
    verdict = {Status::unresolved, Cause::protocol, Stage::unknown, error.what()};
  }
}

void Intake::take(std::size_t slot, Work& work) {
  const Job& job = work.granted.job;
  ProcessFacts& facts = work.answer.facts;
  const Entry& entry = entries[job.entry];
  const Ledger::Page& page = ledger.page(job.entry);
  std::string kept = std::move(facts.end.kept_files);
  std::vector<std::string> found;
  for (std::size_t place = job.cases.size(); place < facts.cases.size(); ++place) {
    found.push_back(std::move(facts.cases[place].found_name));
  }
  facts.is_part = job.cases.size() < page.runnable || (!page.whole_program && !entry.discovered);
  // The cases of a batch that ended before it was cut short stand, unless its exit could still have faulted them.
  const bool was_cut_short = facts.end.ending == Ending::cancelled || facts.end.ending == Ending::executor_lost;
  const bool is_provisional = was_cut_short && (job.purpose != Job::Purpose::run || page.recognised.checks_at_exit);
  Judgement judgement = judge(std::move(facts), *job.policy);
  if (job.purpose == Job::Purpose::diagnose) {
    if (const auto text = overlaps.take_diagnosis(judgement)) notice(entry.reported_suite() + ": " + *text);
    return;
  }
  place_on_timeline(slot, work, options.recorded ? options.recorded->elapsed : Duration(), judgement);
  if (!entry.writes_resource_spec.empty()) take_resource_spec(entry.writes_resource_spec, judgement);
  if (!kept.empty()) move_files(slot, {std::move(kept), place_for_artifacts(job, judgement)});
  ledger.set_provisional(is_provisional);
  follow_up.take(job, std::move(judgement), std::move(found));
  ledger.set_provisional(false);
}

std::string Intake::place_for_artifacts(const Job& job, Judgement& judgement) {
  std::string place;
  for (std::size_t index = 0; index < judgement.attempts.size(); ++index) {
    std::optional<Attempt>& attempt = judgement.attempts[index];
    if (!attempt || !is_bad(attempt->verdict.status) || attempt->verdict.status == Status::blocked) continue;
    const std::string& name = ledger.at(job.entry, job.cases[index < job.cases.size() ? index : 0]).result.name;
    try {
      if (place.empty()) place = make_artifacts_folder(options.artifacts, entries[job.entry].reported_suite(), name);
    } catch (const std::filesystem::filesystem_error& error) {
      notice(fmt::format("could not keep the files of {}: {}", name, error.what()));
      break;
    }
    attempt->artifacts = place;
  }
  return place;
}

}  // namespace cordon
