#include "dispatch/pipelining.hpp"

#include <algorithm>
#include <utility>

#include "schedule/scheduler.hpp"

namespace cordon {

using namespace std::chrono_literals;

bool may_share_grant(const Job& job, const Entry& entry, std::size_t slots) {
  const Claims& claims = job.policy->claims;
  const bool is_plain = claims.locks.empty() && claims.slots == 1 && !claims.serial && !claims.binds_processors &&
                        claims.resource_groups.empty();
  return is_plain && !job.shares_setup && job.purpose != Job::Purpose::check && !entry.has_fixtures() &&
         !keeps_declared_order(entry, slots);
}

void PipelineDepth::note_job_length(Duration length) {
  constexpr int memory = 8;
  length = std::max<Duration>(length, 100us);
  usual_ = usual_ == Duration::zero() ? length : usual_ + (length - usual_) / memory;
}

std::size_t PipelineDepth::for_round_trip(Duration round_trip) const {
  constexpr int negligible = 50;
  constexpr std::int64_t deepest = 256;
  if (usual_ == Duration::zero() || round_trip * negligible < usual_) return 1;
  return static_cast<std::size_t>(std::min(2 + round_trip / usual_, deepest));
}

void QuickStreak::note(std::size_t entry, Duration length) {
  if (std::exchange(entry_, entry) != entry) jobs_ = 0;
  jobs_ = length < 10ms ? jobs_ + 1 : 0;
}

bool QuickStreak::is_long_for(std::size_t entry) const {
  constexpr std::size_t long_streak = 32;
  return entry == entry_ && jobs_ >= long_streak;
}

}  // namespace cordon
