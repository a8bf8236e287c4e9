// The requests that a slot's executor has yet to answer. No I/O.
#pragma once

#include <deque>
#include <map>

#include "run/answer.hpp"
#include "run/schedule.hpp"

namespace cordon {

struct Work {
  GrantedJob granted;
  Answer answer;
  std::uint64_t number = 0;  // of its request
  Duration patience{};
  Sandbox sandbox;
  Duration started{};
  std::map<std::size_t, Duration> case_starts;  // by place, for a case that followed another in its process
  std::optional<Run> setup;                     // its request, if it sets up a fixture on another machine
  // The exit statuses due from a fixture's set-ups that were sent ahead of it, to an executor that replaces a lost one.
  std::deque<std::int32_t> setups_ahead;
  bool lacks_fixture = false;
};

struct Lane {
  // The first is running, and holds the grant for all. The others wait at the executor.
  std::deque<Work> works;
  bool is_withdrawing = false;
};

// Whether the job can hand its grant to the next one on its slot, and take one over.
bool may_share_grant(const Job& job, const Entry& entry, std::size_t slots);

// How many requests a slot needs in flight, so that its executor does not wait for the network.
class Pace {
 public:
  void note(Duration length);
  [[nodiscard]] std::size_t depth(Duration round_trip) const;

 private:
  Duration usual_{};
};

}  // namespace cordon
