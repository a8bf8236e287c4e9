#include "executor/launch/cpu_affinity.hpp"

#include "isolation/processors.hpp"

namespace cordon {

void CpuAffinity::settle(std::uint32_t slot, std::uint32_t slots) {
  const std::vector<std::uint32_t> allowed = allowed_processors();
  if (allowed.size() < 2 || slots < allowed.size() || sched_getaffinity(0, sizeof inherited_, &inherited_) != 0) return;
  home_ = allowed[slot % allowed.size()];
  bind(0, {&*home_, 1});
}

void CpuAffinity::free_spawned(pid_t process) const {
  if (home_) sched_setaffinity(process, sizeof inherited_, &inherited_);
}

void CpuAffinity::hold_server(pid_t server) {
  if (home_ && sched_getaffinity(server, sizeof of_server_, &of_server_) == 0) bind(server, {&*home_, 1});
}

void CpuAffinity::free_forked(pid_t process) const {
  if (home_) sched_setaffinity(process, sizeof of_server_, &of_server_);
}

void CpuAffinity::bind(pid_t process, std::span<const std::uint32_t> processors) {
  if (processors.empty()) return;
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const std::uint32_t processor : processors) CPU_SET(processor, &mask);
  sched_setaffinity(process, sizeof mask, &mask);
}

}  // namespace cordon
