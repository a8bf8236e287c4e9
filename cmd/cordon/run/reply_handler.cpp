#include "run/reply_handler.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "base/usage_error.hpp"
#include "results/artifacts.hpp"
#include "results/changes.hpp"

namespace cordon {
namespace {

void place_on_timeline(std::size_t slot, const PendingJob& pending, Duration earlier, Judgement& judgement) {
  for (std::size_t place = 0; place < judgement.attempts.size(); ++place) {
    std::optional<Attempt>& attempt = judgement.attempts[place];
    if (!attempt) continue;
    const auto start = pending.case_starts.find(place);
    attempt->slot = static_cast<std::uint32_t>(slot);
    attempt->started = earlier + (start == pending.case_starts.end() ? pending.started : start->second);
  }
}

}  // namespace

void ReplyHandler::take_resource_spec(const std::string& path, Judgement& judgement) {
  Verdict& verdict = judgement.attempts[judgement.blamed]->verdict;
  try {
    if (verdict.status == Status::passed) resources.use_resources(load_resource_spec(path));
  } catch (const UsageError& error) {
    verdict = {Status::unresolved, Cause::protocol, Stage::unknown, error.what()};
  }
}

Footprint ReplyHandler::take_footprint(ProcessEnded& end) {
  if (end.aids.has(Aid::recording) || !options.changes) return std::move(end.footprint);
  if (!end.footprint.doubt.empty() && !std::exchange(cannot_record, true))
    listener.add_notice("inputs cannot be recorded here, so every case counts as changed: " + end.footprint.doubt);
  return {.doubt = "it ran without recording"};
}

void ReplyHandler::take(std::size_t slot, PendingJob& pending) {
  const Job& job = pending.granted.job;
  ProcessFacts& facts = pending.reply.facts;
  const Entry& entry = entries[job.entry];
  const EntryResults& results = store.of(job.entry);
  std::string kept = std::move(facts.end.kept_files);
  const std::string why_cut = std::move(facts.end.why_files_cut);
  const std::vector<std::string> cores = std::move(facts.end.cores);
  if (!facts.end.why_no_core.empty() && !std::exchange(has_lost_core, true))
    listener.add_notice("a core could not be written: " + facts.end.why_no_core);
  std::vector<std::optional<std::uint32_t>> cases(job.cases.begin(), job.cases.end());
  if (results.is_self_listing()) {
    std::vector<std::string> found;
    for (CaseFacts& one : std::span(facts.cases).subspan(1)) found.push_back(std::move(one.found_name));
    cases = collector.add_found(job.entry, std::move(found), job.purpose != Job::Purpose::check);
  }
  for (std::size_t place = 0; place < cases.size(); ++place) {
    facts.cases[place].is_tolerated = cases[place] && store.at(job.entry, *cases[place]).is_tolerated();
  }
  facts.is_part = job.cases.size() < results.runnable || (!results.whole_program && !entry.discovered);
  facts.is_rest = job.restarts.count > 0 || job.purpose == Job::Purpose::bisect;
  // The cases that ended before their process was cut short have yet to see its global teardown and its exit.
  const bool is_provisional = job.purpose != Job::Purpose::check && facts.was_cut_short();
  Footprint footprint = take_footprint(facts.end);
  std::optional<Policy> shortened;
  if (job.timeout != Duration::zero()) shortened.emplace(*job.policy).timeout = job.timeout;
  Judgement judgement = judge(std::move(facts), shortened ? *shortened : *job.policy);
  place_on_timeline(slot, pending, options.resume_state ? options.resume_state->elapsed : Duration(), judgement);
  if (options.changes && job.purpose != Job::Purpose::check)
    options.changes->record(job, results, cases, std::move(footprint), judgement.attempts);
  if (!entry.writes_resource_spec.empty()) take_resource_spec(entry.writes_resource_spec, judgement);
  if (!kept.empty()) {
    const std::string place = place_for_artifacts(job, judgement);
    if (!place.empty() && !why_cut.empty())
      listener.add_notice(fmt::format("the files in {} are incomplete: {}", place, why_cut));
    dispatcher.move_files(slot, {std::move(kept), place});
  }
  for (MoveFiles& core : core_keeper.place(cores, job.entry, cases, judgement))
    dispatcher.move_files(slot, std::move(core));
  if (auto text =
          reruns.take(job, std::move(judgement), cases, is_provisional ? Finality::provisional : Finality::final))
    listener.add_notice(std::move(*text));
}

std::string ReplyHandler::place_for_artifacts(const Job& job, Judgement& judgement) {
  std::string place;
  for (std::size_t index = 0; index < judgement.attempts.size(); ++index) {
    std::optional<Attempt>& attempt = judgement.attempts[index];
    if (!attempt || !is_bad(attempt->verdict.status) || attempt->verdict.status == Status::blocked) continue;
    const std::string& name = store.at(job.entry, job.cases[index < job.cases.size() ? index : 0]).result.name;
    try {
      if (place.empty()) place = make_artifacts_folder(options.artifacts, entries[job.entry].reported_suite(), name);
    } catch (const std::filesystem::filesystem_error& error) {
      listener.add_notice(fmt::format("could not keep the files of {}: {}", name, error.what()));
      break;
    }
    attempt->artifacts = place;
  }
  return place;
}

}  // namespace cordon
