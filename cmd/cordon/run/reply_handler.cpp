#include "run/reply_handler.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/usage_error.hpp"
#include "results/artifacts.hpp"

namespace cordon {
namespace {

void place_on_timeline(std::size_t slot, const PendingJob& work, Duration earlier, Judgement& judgement) {
  for (std::size_t place = 0; place < judgement.attempts.size(); ++place) {
    std::optional<Attempt>& attempt = judgement.attempts[place];
    if (!attempt) continue;
    const auto start = work.case_starts.find(place);
    attempt->slot = static_cast<std::uint32_t>(slot);
    attempt->started = earlier + (start == work.case_starts.end() ? work.started : start->second);
  }
}

}  // namespace

void ReplyHandler::take_resource_spec(const std::string& path, Judgement& judgement) {
  Verdict& verdict = judgement.attempts[judgement.speaker]->verdict;
  try {
    if (verdict.status == Status::passed) claims.use_resources(load_resource_spec(path));
  } catch (const UsageError& error) {
    verdict = {Status::unresolved, Cause::protocol, Stage::unknown, error.what()};
  }
}

void ReplyHandler::take(std::size_t slot, PendingJob& work) {
  const Job& job = work.granted.job;
  ProcessFacts& facts = work.answer.facts;
  const Entry& entry = entries[job.entry];
  const EntryResults& page = ledger.page(job.entry);
  std::string kept = std::move(facts.end.kept_files);
  std::vector<std::optional<std::uint32_t>> cases(job.cases.begin(), job.cases.end());
  if (page.is_self_listing()) {
    std::vector<std::string> found;
    for (CaseFacts& one : std::span(facts.cases).subspan(1)) found.push_back(std::move(one.found_name));
    cases = ledger.enter_found(job.entry, std::move(found), job.purpose != Job::Purpose::check);
  }
  for (std::size_t place = 0; place < cases.size(); ++place) {
    facts.cases[place].is_tolerated = cases[place] && ledger.at(job.entry, *cases[place]).is_tolerated();
  }
  facts.is_part = job.cases.size() < page.runnable || (!page.whole_program && !entry.discovered);
  facts.is_rest = job.restarts.count > 0 || job.purpose == Job::Purpose::narrow;
  // The cases that ended before their process was cut short have yet to see its global teardown and its exit.
  const bool is_provisional = job.purpose != Job::Purpose::check &&
                              (facts.end.ending == Ending::cancelled || facts.end.ending == Ending::executor_lost);
  std::optional<Policy> hastened;
  if (job.timeout != Duration::zero()) hastened.emplace(*job.policy).timeout = job.timeout;
  Judgement judgement = judge(std::move(facts), hastened ? *hastened : *job.policy);
  place_on_timeline(slot, work, options.recorded ? options.recorded->elapsed : Duration(), judgement);
  if (!entry.writes_resource_spec.empty()) take_resource_spec(entry.writes_resource_spec, judgement);
  if (!kept.empty()) move_files(slot, {std::move(kept), place_for_artifacts(job, judgement)});
  ledger.set_provisional(is_provisional);
  if (auto text = follow_up.take(job, std::move(judgement), cases)) notice(std::move(*text));
  ledger.set_provisional(false);
}

std::string ReplyHandler::place_for_artifacts(const Job& job, Judgement& judgement) {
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
