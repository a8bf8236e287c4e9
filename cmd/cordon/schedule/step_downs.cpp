#include "schedule/step_downs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/digest.hpp"

namespace cordon {
namespace {

// They are limited because each run stores the whole list again.
constexpr std::size_t most_step_downs = 500;

}  // namespace

const StepDown& StepDowns::identify(std::size_t entry) {
  if (programs_[entry]) return *programs_[entry];
  const Program& program = entries_[entry].program;
  std::uint64_t paths = 0;
  std::uint64_t builds = 0;
  for (const ExpectedBuild& file : builds_.to_expect(program)) paths = digest_of({file.path}, paths);
  for (const auto& [path, build] : builds_.of(program)) builds = digest_of({build}, builds);
  // A command of the system, such as `sh -c`, is another program with other arguments.
  if (paths == 0) {
    paths = digest_of({program.path});
    for (const std::string& argument : program.arguments) paths = digest_of({argument}, paths);
  }
  const StepDown& made =
      programs_[entry].emplace(StepDown{fmt::format("{:016x}", paths), fmt::format("{:016x}", builds)});
  std::erase_if(all_, [&](const StepDown& one) { return one.program == made.program && one.build != made.build; });
  return made;
}

Aids StepDowns::withheld_from(std::size_t entry) {
  Aids aids;
  if (all_.empty()) return aids;
  const std::string& program = program_of(entry);
  for (const StepDown& one : all_) {
    for (const Aid aid : one.program == program ? std::span(one.aids) : std::span<const Aid>()) aids.add(aid);
  }
  return aids;
}

bool StepDowns::withhold(std::size_t entry, Aids aids) {
  const Aids before = withheld_from(entry);
  StepDown added = identify(entry);
  std::ranges::copy_if(all_aids, std::back_inserter(added.aids),
                       [&](Aid aid) { return aids.has(aid) && !before.has(aid); });
  if (added.aids.empty()) return false;
  if (all_.size() >= most_step_downs) all_.erase(all_.begin());
  all_.push_back(std::move(added));
  return true;
}

}  // namespace cordon
