#include "run/overlaps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace cordon {
namespace {

constexpr std::size_t most_diagnoses = 3;
constexpr std::size_t most_neighbours = 16;

}  // namespace

void Overlaps::on_start(std::size_t slot, const Job& job) {
  Running started{{job.entry, job.cases.front()}};
  for (std::optional<Running>& other : running_) {
    if (!other) continue;
    if (other->beside.size() < most_neighbours) other->beside.push_back(started.self);
    if (started.beside.size() < most_neighbours) started.beside.push_back(other->self);
  }
  running_[slot] = std::move(started);
}

// A timeout would cost its whole length again.
bool Overlaps::may_have_collided(std::size_t entry, std::uint32_t index) const {
  const Ledger::Case& one = ledger_.page(entry).cases[index];
  if (!one.concluded || one.hidden || one.result.quarantine) return false;
  const Verdict& verdict = one.result.attempt().verdict;
  return is_bad(verdict.status) && verdict.status != Status::blocked &&
         (verdict.cause == Cause::assertion || verdict.cause == Cause::exception || verdict.cause == Cause::pattern ||
          verdict.cause == Cause::exit_code || verdict.cause == Cause::crash || verdict.cause == Cause::no_done);
}

void Overlaps::on_finish(std::size_t slot, const Job& job) {
  std::optional<Running> finished = std::exchange(running_[slot], std::nullopt);
  if (!finished || finished->beside.empty() || suspects_.size() == most_diagnoses) return;
  // What such an entry stands on is gone by the end of the run. Retries and repeats tell their own story.
  const Entry& entry = entries_[job.entry];
  if (!entry.after.empty() || entry.has_fixtures()) return;
  if (job.policy->retries > 0 || job.policy->repeat > 1 || ledger_.page(job.entry).is_self_listing()) return;
  if (std::any_of(job.cases.begin(), job.cases.end(),
                  [&](std::uint32_t index) { return may_have_collided(job.entry, index); })) {
    suspects_.push_back({{Job::Purpose::diagnose, job.entry, job.policy, job.cases}, std::move(finished->beside)});
  }
}

std::optional<Job> Overlaps::next_diagnosis() {
  return diagnosed_ < suspects_.size() ? std::optional(suspects_[diagnosed_++].job) : std::nullopt;
}

std::string Overlaps::name_of(Mark mark, std::size_t seen_from) const {
  const std::string& suite = entries_[mark.entry].reported_suite();
  const std::string& name = ledger_.page(mark.entry).cases[mark.index].result.name;
  return suite == entries_[seen_from].reported_suite() || suite == name ? name : fmt::format("{} ({})", name, suite);
}

std::optional<std::string> Overlaps::take_diagnosis(const Judgement& judgement) {
  const Suspect& suspect = suspects_[diagnosed_ - 1];
  const Job& job = suspect.job;
  std::string neighbours;
  for (const Mark mark : suspect.beside) neighbours += (neighbours.empty() ? "" : ", ") + name_of(mark, job.entry);
  const std::string advice = fmt::format(
      "passes alone, but went wrong while these ran: {}{}. If they share files, use --cwd private, "
      "or --serial-cases to run one case of a program at a time.",
      neighbours, suspect.beside.size() == most_neighbours ? " and more" : "");

  std::optional<std::string> notice;
  for (std::size_t place = 0; place < job.cases.size(); ++place) {
    const std::optional<Attempt>& attempt = judgement.attempts[place];
    Ledger::Case& one = ledger_.at(job.entry, job.cases[place]);
    if (!attempt || attempt->verdict.status != Status::passed || !may_have_collided(job.entry, job.cases[place]))
      continue;
    one.result.notes.push_back("It " + advice);
    if (!notice) notice = one.result.name + " " + advice;
  }
  return notice;
}

}  // namespace cordon
