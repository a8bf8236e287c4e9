#include "schedule/linked_entries.hpp"

#include <fmt/format.h>

#include <map>

namespace cordon {
namespace {

std::vector<std::size_t> places_of(const std::vector<bool>& flags) {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < flags.size(); ++place) {
    if (flags[place]) places.push_back(place);
  }
  return places;
}

}  // namespace

std::vector<bool> linked_entries(std::span<const Entry> entries) {
  std::vector<bool> linked(entries.size());
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    if (entries[entry].has_fixtures()) linked[entry] = true;
    for (const std::size_t earlier : entries[entry].after) linked[entry] = linked[earlier] = true;
  }
  return linked;
}

std::vector<std::string> reasons_from_links(std::span<const Entry> entries, std::vector<bool> changed) {
  std::multimap<std::size_t, std::size_t> followers;
  std::multimap<std::string_view, std::size_t> cleanups;
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    const Entry& source = entries[entry];
    if (source.state == Entry::State::disabled) changed[entry] = false;
    if (source.state != Entry::State::runs) continue;
    for (const std::string& fixture : source.fixtures.cleans_up) cleanups.emplace(fixture, entry);
    for (const std::size_t earlier : source.after) {
      if (source.fixtures.cleans_up.empty()) followers.emplace(earlier, entry);
    }
  }
  std::vector<std::string> reasons(entries.size());
  std::vector<std::size_t> pending;
  const auto force = [&](std::size_t entry, std::string why) {
    if (!reasons[entry].empty() || entries[entry].state != Entry::State::runs) return;
    reasons[entry] = std::move(why);
    pending.push_back(entry);
  };
  const auto take_pending = [&] {
    const std::size_t entry = pending.back();
    pending.pop_back();
    return entry;
  };

  // A change may reach what follows in ways that no record shows, such as through the fixture's TMPDIR.
  for (pending = places_of(changed); !pending.empty();) {
    const std::size_t entry = take_pending();
    changed[entry] = true;
    while (const auto follower = followers.extract(entry))
      force(follower.mapped(), fmt::format("it follows {}, which runs", entries[entry].name));
  }
  // Whatever runs needs what comes before it. But a cleanup that has not changed does not need all users of its
  // fixture.
  for (pending = places_of(changed); !pending.empty();) {
    const std::size_t entry = take_pending();
    const Entry& source = entries[entry];
    const std::string why = fmt::format("{} runs, and needs it", source.name);
    for (const std::size_t earlier : source.after) {
      if (changed[entry] || source.fixtures.cleans_up.empty() || !entries[earlier].fixtures.sets_up.empty())
        force(earlier, why);
    }
    for (const std::string& fixture : source.fixtures.all()) {
      while (const auto cleanup = cleanups.extract(fixture)) force(cleanup.mapped(), why);
    }
    // It may change the inputs of what follows, which is found out too late to start their other set-ups.
    while (const auto follower = followers.extract(entry)) {
      for (const std::size_t earlier : entries[follower.mapped()].after) {
        if (entries[earlier].has_fixtures())
          force(earlier, fmt::format("{} may run, and needs it", entries[follower.mapped()].name));
      }
    }
  }
  return reasons;
}

}  // namespace cordon
