#include "sources/ctest/resources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "base/usage_error.hpp"
#include "isolation/descriptor.hpp"

namespace cordon {
namespace {

using Json = nlohmann::json;
using Slots = std::vector<std::uint32_t>;

// Fits needs of one type into resources, each need into one. The largest go first, to the emptiest resource.
class Packing {
 public:
  Packing(Slots needs, Slots room)
      : needs_(std::move(needs)), room_(std::move(room)), order_(needs_.size()), places_(needs_.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::stable_sort(order_.begin(), order_.end(), [&](auto one, auto other) { return needs_[one] > needs_[other]; });
  }

  // The place in `room` of each need.
  std::optional<std::vector<std::size_t>> solve() {
    const auto total = [](const Slots& slots) { return std::accumulate(slots.begin(), slots.end(), std::uint64_t{0}); };
    if (total(needs_) > total(room_) || !place_from(0)) return std::nullopt;
    return places_;
  }

 private:
  bool place_from(std::size_t step) {
    if (step == order_.size()) return true;
    Slots sizes = room_;
    std::sort(sizes.rbegin(), sizes.rend());
    if (dead_ends_.contains({step, sizes})) return false;
    const std::uint32_t need = needs_[order_[step]];
    for (std::size_t rank = 0; rank < sizes.size() && sizes[rank] >= need; ++rank) {
      if (rank > 0 && sizes[rank] == sizes[rank - 1]) continue;
      const auto place = std::find(room_.begin(), room_.end(), sizes[rank]);
      places_[order_[step]] = static_cast<std::size_t>(place - room_.begin());
      *place -= need;
      if (place_from(step + 1)) return true;
      *place += need;
    }
    dead_ends_.emplace(step, std::move(sizes));
    return false;
  }

  Slots needs_;
  Slots room_;
  std::vector<std::size_t> order_;
  std::vector<std::size_t> places_;
  std::set<std::pair<std::size_t, Slots>> dead_ends_;
};

// One share for each need, in the order of the groups.
std::optional<std::vector<Allocation::Share>> share_out(const std::vector<Resource>& resources, const Slots& free,
                                                        const ResourceGroups& groups) {
  std::vector<Allocation::Share> shares;
  std::map<std::string_view, std::vector<std::size_t>> shares_by_type;
  for (const auto& group : groups) {
    for (const ResourceNeed& need : group) {
      shares_by_type[need.type].push_back(shares.size());
      shares.push_back({.slots = need.slots});
    }
  }
  for (const auto& [type, members] : shares_by_type) {
    std::vector<std::size_t> candidates;
    Slots room;
    for (std::size_t index = 0; index < resources.size(); ++index) {
      if (resources[index].type != type) continue;
      candidates.push_back(index);
      room.push_back(free[index]);
    }
    Slots needs;
    for (const std::size_t member : members) needs.push_back(shares[member].slots);
    const auto places = Packing(std::move(needs), std::move(room)).solve();
    if (!places) return std::nullopt;
    for (std::size_t at = 0; at < members.size(); ++at) shares[members[at]].resource = candidates[(*places)[at]];
  }
  return shares;
}

std::vector<std::string> describe(const std::vector<Resource>& resources, const ResourceGroups& groups,
                                  const std::vector<Allocation::Share>& shares) {
  std::vector<std::string> environment = {fmt::format("CTEST_RESOURCE_GROUP_COUNT={}", groups.size())};
  auto share = shares.begin();
  for (std::size_t number = 0; number < groups.size(); ++number) {
    std::map<std::string, std::string> by_type;
    for (const ResourceNeed& need : groups[number]) {
      std::string& text = by_type[need.type];
      text += fmt::format("{}id:{},slots:{}", text.empty() ? "" : ";", resources[share++->resource].id, need.slots);
    }
    std::string types;
    for (const auto& [type, text] : by_type) {
      types += (types.empty() ? "" : ",") + type;
      std::string upper = type;
      for (char& letter : upper) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
      environment.push_back(fmt::format("CTEST_RESOURCE_GROUP_{}_{}={}", number, upper, text));
    }
    environment.push_back(fmt::format("CTEST_RESOURCE_GROUP_{}={}", number, types));
  }
  return environment;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

Resource read_resource(const std::string& type, const Json& item) {
  const Json id = item.is_object() ? item.value("id", Json()) : Json();
  if (!id.is_string() || !is_identifier(id.get<std::string>())) {
    throw UsageError(fmt::format("each of \"{}\" needs an \"id\" of small letters, digits and underscores", type));
  }
  const Json slots = item.value("slots", Json(1U));
  if (!slots.is_number_unsigned() || slots.get<std::uint64_t>() > std::numeric_limits<std::uint32_t>::max()) {
    throw UsageError(fmt::format("the \"slots\" of {} in \"{}\" is not a count", id.dump(), type));
  }
  return {type, id.get<std::string>(), slots.get<std::uint32_t>()};
}

std::vector<Resource> read_resources(const Json& spec) {
  const Json version = spec.is_object() ? spec.value("version", Json()) : Json();
  if (!version.is_object() || version.value("major", Json()) != 1 || version.value("minor", Json()) != 0) {
    throw UsageError(R"(it needs "version": {"major": 1, "minor": 0})");
  }
  const Json local = spec.value("local", Json());
  if (!local.is_array() || local.size() > 1 || (!local.empty() && !local[0].is_object())) {
    throw UsageError(R"("local" must be an array of one object)");
  }
  std::vector<Resource> resources;
  if (local.empty()) return resources;
  for (const auto& type : local[0].items()) {
    // ctest ignores resources that no test could ask for.
    if (!is_identifier(type.key()) || !type.value().is_array()) continue;
    for (const Json& item : type.value()) resources.push_back(read_resource(type.key(), item));
  }
  return resources;
}

}  // namespace

CtestResources::CtestResources(std::vector<Resource> resources) : resources_(std::move(resources)) {
  for (const Resource& resource : resources_) free_.push_back(resource.slots);
}

bool CtestResources::could_ever_hold(const ResourceGroups& groups) const {
  return CtestResources(resources_).take(groups).has_value();
}

std::optional<Allocation> CtestResources::take(const ResourceGroups& groups) {
  const auto shares = share_out(resources_, free_, groups);
  if (!shares) return std::nullopt;
  for (const Allocation::Share& share : *shares) free_[share.resource] -= share.slots;
  return Allocation{*shares, describe(resources_, groups, *shares)};
}

void CtestResources::give_back(const Allocation& allocation) {
  for (const Allocation::Share& share : allocation.shares) free_[share.resource] += share.slots;
}

CtestResources load_resource_spec(const std::filesystem::path& path) {
  const auto refusal = [&](std::string_view why) {
    return UsageError(fmt::format("cannot read the resource specification {}: {}", path.string(), why));
  };
  const auto text = read_file(path);
  if (!text) throw refusal(std::strerror(errno));
  try {
    return CtestResources(read_resources(Json::parse(*text, nullptr, true, /*ignore_comments=*/true)));
  } catch (const Json::exception& error) {
    throw refusal(error.what());
  } catch (const UsageError& error) {
    throw refusal(error.what());
  }
}

}  // namespace cordon
