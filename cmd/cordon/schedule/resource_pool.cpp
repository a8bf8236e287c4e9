#include "schedule/resource_pool.hpp"

#include <algorithm>

namespace cordon {

ResourcePool::ResourcePool(std::size_t slots, std::vector<std::uint32_t> processors, std::uint64_t memory)
    : slots_(slots),
      free_slots_(slots),
      memory_(memory),
      free_memory_(memory),
      processors_(processors.size()),
      free_processors_(std::move(processors)) {}

std::size_t ResourcePool::slots_for(const Claims& claims) const {
  return claims.serial ? slots_ : std::clamp<std::size_t>(claims.slots, 1, slots_);
}

bool ResourcePool::could_ever_grant(const Claims& claims) const {
  return !resources_ || resources_->could_ever_hold(claims.resource_groups);
}

std::optional<Grant> ResourcePool::grant(const Claims& claims, std::uint64_t memory) {
  const std::size_t processors = claims.binds_processors ? std::min<std::size_t>(claims.slots, processors_) : 0;
  const bool locked = std::any_of(claims.locks.begin(), claims.locks.end(),
                                  [&](const std::string& lock) { return locks_.contains(lock); });
  if (locked || slots_for(claims) > free_slots_ || processors > free_processors_.size()) return std::nullopt;
  Grant grant{.claims = &claims, .memory = std::min(memory, memory_)};
  if (grant.memory > free_memory_) return std::nullopt;
  if (resources_ && could_ever_grant(claims)) {
    auto allocation = resources_->take(claims.resource_groups);
    if (!allocation) return std::nullopt;
    grant.resources = std::move(*allocation);
  }
  const auto kept = free_processors_.end() - static_cast<std::ptrdiff_t>(processors);
  grant.processors.assign(kept, free_processors_.end());
  free_processors_.erase(kept, free_processors_.end());
  free_slots_ -= slots_for(claims);
  free_memory_ -= grant.memory;
  locks_.insert(claims.locks.begin(), claims.locks.end());
  return grant;
}

std::optional<Grant> ResourcePool::grant_memory(std::uint64_t memory) {
  const Grant grant{.memory = std::min(memory, memory_)};
  if (grant.memory > free_memory_) return std::nullopt;
  free_memory_ -= grant.memory;
  return grant;
}

void ResourcePool::release(const Grant& grant) {
  free_memory_ += grant.memory;
  if (grant.claims == nullptr) return;
  free_slots_ += slots_for(*grant.claims);
  for (const std::string& lock : grant.claims->locks) locks_.erase(lock);
  free_processors_.insert(free_processors_.end(), grant.processors.begin(), grant.processors.end());
  if (!grant.resources.shares.empty()) resources_->give_back(grant.resources);
}

}  // namespace cordon
