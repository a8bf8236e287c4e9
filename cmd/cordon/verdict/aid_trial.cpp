#include "verdict/aid_trial.hpp"

#include <algorithm>
#include <array>

namespace cordon {
namespace {

using namespace std::chrono_literals;

constexpr Aids forks = Aids::of(Aid::fork_at_case, Aid::fork);
constexpr Aids tracers = Aids::of(Aid::child_tracer, Aid::tracer);

// From the mildest to the most costly.
constexpr std::array<Remedy, 8> remedies{{
    {Aids::of(Aid::recording), "the recording of its inputs"},
    {Aids::of(Aid::fork_at_case), "the fork at the case"},
    {Aids::of(Aid::child_tracer), "the tracer on its child processes"},
    {forks, "the fork"},
    {tracers, "the tracer"},
    {forks | Aids::of(Aid::preload), "the preload"},
    {forks | tracers, "the fork and the tracer"},
    {Aids::all(), "the tracer and the preload"},
}};

constexpr Duration time_for_pairs = 3min;
// A further run that hangs must not cost a whole timeout. A case that needs longer is too slow to decide.
constexpr Duration patience_with_run = 20s;
// Another case has proved the aid at fault, but this case may still be merely flaky.
constexpr std::uint32_t pairs_for_known_aid = 3;

}  // namespace

const Remedy& remedy_for(Aid aid) {
  return *std::ranges::find_if(remedies, [&](const Remedy& remedy) { return remedy.aids.has(aid); });
}

AidTrial::AidTrial(const Setting& setting)
    : setting_(setting),
      suspects_(setting.suspects),
      pairs_needed_(setting.is_aid_known ? pairs_for_known_aid : pairs_for_proof),
      coin_(setting.seed),
      timeout_(patience_with_run + (setting.is_hang ? 0s : 2 * setting.length)),
      step_({Check::bare, Aids::all(), timeout_}) {}

const Remedy* AidTrial::remedy() const { return remedy_ ? &remedies.at(*remedy_) : nullptr; }

bool AidTrial::any_is(Finding finding) const { return std::ranges::count(suspects_, finding, &Suspect::finding) > 0; }

void AidTrial::report(std::span<const Result> results, Duration length) {
  if (remedy_) return take_remedy_run(results);
  spent_ += length;
  if (++runs_ == 1) {
    take_first(results, length);
  } else {
    take_half_of_pair(results);
  }
  if (runs_ % 2 == 1 || !any_is(Finding::open)) begin_pair();
}

void AidTrial::take_first(std::span<const Result> results, Duration length) {
  for (std::size_t index = 0; index < suspects_.size(); ++index) {
    if (results[index] != Result::passed) suspects_[index].finding = Finding::wrong_bare;
  }
  // Both runs of a pair get the same limit, so the comparison stays fair.
  if (setting_.is_hang) timeout_ = 1s + 4 * length;
}

void AidTrial::take_half_of_pair(std::span<const Result> results) {
  const bool was_aided = step_->check == Check::aided;
  for (std::size_t index = 0; index < suspects_.size(); ++index) {
    Suspect& suspect = suspects_[index];
    if (suspect.finding != Finding::open) continue;
    if (was_aided) suspect.went_wrong_aided = results[index] == Result::went_wrong;
    if (!was_aided && results[index] != Result::passed) {
      suspect.finding = Finding::flaky;
    } else if (runs_ % 2 == 1) {
      ++(suspect.went_wrong_aided ? suspect.wins : suspect.ties);
      if (suspect.wins == pairs_needed_) suspect.finding = Finding::aid;
      // An aid that breaks fewer than one run in three would take too long to prove.
      if (suspect.ties > 2 + 2 * suspect.wins) suspect.finding = Finding::flaky;
    }
  }
  step_ = was_aided ? Step{Check::bare, Aids::all(), timeout_} : Step{Check::aided, {}, timeout_};
}

void AidTrial::begin_pair() {
  for (Suspect& suspect : suspects_) {
    const Duration forecast = spent_ + 2 * (pairs_needed_ - suspect.wins) * (spent_ / runs_);
    if (suspect.finding == Finding::open && forecast > time_for_pairs) suspect.finding = Finding::too_slow;
  }
  if (any_is(Finding::open)) {
    step_ = coin_() % 2 == 0 ? Step{Check::bare, Aids::all(), timeout_} : Step{Check::aided, {}, timeout_};
  } else if (any_is(Finding::aid) && !setting_.is_aid_known) {
    try_remedy_from(0);
  } else {
    step_.reset();
  }
}

void AidTrial::take_remedy_run(std::span<const Result> results) {
  for (std::size_t index = 0; index < suspects_.size(); ++index) {
    if (suspects_[index].finding == Finding::aid && results[index] != Result::passed)
      return try_remedy_from(*remedy_ + 1);
  }
  if (--passes_owed_ == 0) step_.reset();
}

// Skips a remedy that withholds no aid in use, or the same ones as an earlier remedy.
void AidTrial::try_remedy_from(std::size_t first) {
  const auto effect_of = [&](const Remedy& remedy) { return remedy.aids & setting_.used; };
  const auto is_new = [&](std::size_t index) {
    const auto earlier = std::span(remedies).first(index);
    const Aids effect = effect_of(remedies.at(index));
    return !effect.empty() && std::ranges::find(earlier, effect, effect_of) == earlier.end();
  };
  std::size_t index = first;
  while (index + 1 < remedies.size() && !is_new(index)) ++index;
  remedy_ = index;
  // The more often the cases passed in spite of the aid, the less one pass proves.
  std::uint32_t ties = 0;
  for (const Suspect& suspect : suspects_) ties = std::max(ties, suspect.finding == Finding::aid ? suspect.ties : 0);
  passes_owed_ = std::min(2 + ties, pairs_for_proof);
  step_ = Step{Check::fewer_aids, remedies.at(index).aids, timeout_};
  // The last remedy is the bare run, which has already passed often enough.
  if (index + 1 == remedies.size()) step_.reset();
}

}  // namespace cordon
