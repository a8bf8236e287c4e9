// A job whose request an executor has yet to answer.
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

  [[nodiscard]] bool is_answered() const {
    return granted.job.purpose == Job::Purpose::list ? answer.recognised.has_value() : answer.ended;
  }
};

}  // namespace cordon
