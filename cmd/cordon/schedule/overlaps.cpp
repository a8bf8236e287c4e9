#include "schedule/overlaps.hpp"

#include <utility>

namespace cordon {

void Overlaps::on_start(std::size_t slot, const Job& job) {
  Running started{{job.entry, job.cases.front()}};
  for (std::optional<Running>& other : running_) {
    if (!other) continue;
    if (other->beside.size() < most_kept) other->beside.push_back(started.self);
    if (started.beside.size() < most_kept) started.beside.push_back(other->self);
  }
  running_[slot] = std::move(started);
}

std::vector<CaseIndex> Overlaps::on_finish(std::size_t slot) {
  return std::exchange(running_[slot], std::nullopt).value_or(Running{}).beside;
}

}  // namespace cordon
