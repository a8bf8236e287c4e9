// How many processors this process may really use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cordon {

// Those of its affinity mask.
std::vector<std::uint32_t> allowed_processors();

// The lesser of its affinity mask and its cgroup quota.
std::size_t usable_processors();

// The groups in `membership` (the text of /proc/PID/cgroup), each after its parents: the one of version 2, and the
// one of version 1 that has the controller.
std::vector<std::filesystem::path> cgroups_in(std::string_view membership, const std::filesystem::path& cgroup_root,
                                              const std::string& controller);

// The lowest processor quota of those groups, rounded up.
std::optional<std::size_t> processor_quota(std::string_view membership, const std::filesystem::path& cgroup_root);

}  // namespace cordon
