// Shares out the resources of a CTest resource specification among entries with RESOURCE_GROUPS.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/policy.hpp"

namespace cordon {

using ResourceGroups = std::vector<std::vector<ResourceNeed>>;

struct Resource {
  std::string type;
  std::string id;
  std::uint32_t slots = 1;
};

struct Allocation {
  struct Share {
    std::size_t resource = 0;  // its place in the pool
    std::uint32_t slots = 0;
  };
  std::vector<Share> shares;
  std::vector<std::string> environment;  // CTEST_RESOURCE_GROUP_*, to follow the entry's own changes
};

class CtestResources {
 public:
  explicit CtestResources(std::vector<Resource> resources);

  [[nodiscard]] bool could_ever_hold(const ResourceGroups& groups) const;
  // Nothing while too much is taken.
  std::optional<Allocation> take(const ResourceGroups& groups);
  void give_back(const Allocation& allocation);

 private:
  std::vector<Resource> resources_;
  std::vector<std::uint32_t> free_;  // slots of each
};

// Throws UsageError.
CtestResources load_resource_spec(const std::filesystem::path& path);

}  // namespace cordon
