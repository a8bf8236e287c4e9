#include "run/core_keeper.hpp"

#include <algorithm>

#include "protocol/frames.hpp"
#include "verdict/signature.hpp"

namespace cordon {
namespace {

// When a script hangs, its shell comes first, but the program that it waits for says more.
std::string best_core_of(const Attempt& attempt) {
  if (attempt.stacks.empty()) return {};
  const auto has_own_code = [](const Stack& stack) { return std::ranges::count(own_frames(stack.frames), true) > 0; };
  const auto found = attempt.verdict.cause == Cause::timeout ? std::ranges::find_if(attempt.stacks, has_own_code)
                                                             : attempt.stacks.end();
  return (found != attempt.stacks.end() ? *found : attempt.stacks.front()).core;
}

}  // namespace

// A case takes its bucket's core again if the attempt that had it does not count, as after a crash in a batch.
bool CoreKeeper::claim(const std::string& bucket, CaseIndex claimant, const std::string& path) {
  const auto [owner, is_first] = owners_.try_emplace(bucket, claimant);
  if (is_first) return true;
  const auto has_it = [&](const Attempt& attempt) { return attempt.check == Check::none && attempt.core == path; };
  return owner->second.entry == claimant.entry && owner->second.index == claimant.index &&
         std::ranges::none_of(store_.at(claimant.entry, claimant.index).result.attempts, has_it);
}

std::vector<MoveFiles> CoreKeeper::place(const std::vector<std::string>& cores, std::size_t entry,
                                         std::span<const std::optional<std::uint32_t>> cases, Judgement& judgement) {
  std::vector<MoveFiles> moves;
  moves.reserve(cores.size());
  for (const std::string& core : cores) moves.push_back({core});
  for (std::size_t place = 0; place < cases.size() && !cores.empty(); ++place) {
    std::optional<Attempt>& attempt = judgement.attempts[place];
    if (!attempt || !cases[place]) continue;
    const CaseRecord& one = store_.at(entry, *cases[place]);
    const auto move = std::ranges::find(moves, best_core_of(*attempt), &MoveFiles::kept);
    const auto signature = signature_of(*attempt, entries_[entry].reported_suite(), one.result.name);
    if (move == moves.end() || !move->place.empty() || !signature) continue;
    const std::string path = options_.cores / (signature->id() + ".core");
    if (claim(signature->id(), {entry, *cases[place]}, path)) attempt->core = move->place = path;
  }
  return moves;
}

}  // namespace cordon
