// What running jobs hold: slots, locks, memory, processors and CTest's resources. No I/O.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sources/ctest/resources.hpp"

namespace cordon {

struct Grant {
  const Claims* claims = nullptr;
  std::vector<std::uint32_t> processors;
  Allocation resources;
  std::uint64_t memory = 0;
};

class ResourcePool {
 public:
  // With no memory given, any amount can be granted.
  ResourcePool(std::size_t slots, std::vector<std::uint32_t> processors, std::uint64_t memory = 0);

  // Without it, resource groups are ignored, as by ctest.
  void use_resources(CtestResources pool) { resources_ = std::move(pool); }
  [[nodiscard]] bool could_ever_grant(const Claims& claims) const;
  [[nodiscard]] bool is_locked(const std::string& lock) const { return locks_.contains(lock); }
  [[nodiscard]] bool is_full() const { return free_slots_ == 0; }

  // A claim for more slots, processors or memory than there is takes it all.
  std::optional<Grant> grant(const Claims& claims, std::uint64_t memory = 0);
  // For a job that will inherit the rest of its grant.
  std::optional<Grant> grant_memory(std::uint64_t memory);
  void release(const Grant& grant);

 private:
  [[nodiscard]] std::size_t slots_for(const Claims& claims) const;

  std::size_t slots_;
  std::size_t free_slots_;
  std::uint64_t memory_;
  std::uint64_t free_memory_;
  std::size_t processors_;
  std::vector<std::uint32_t> free_processors_;
  std::set<std::string> locks_;
  std::optional<CtestResources> resources_;
};

}  // namespace cordon
