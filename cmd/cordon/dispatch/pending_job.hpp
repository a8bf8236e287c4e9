// A job whose request an executor has yet to answer.
#pragma once

#include <deque>
#include <map>

#include "executors/reply_collector.hpp"
#include "schedule/fixtures.hpp"
#include "schedule/scheduler.hpp"

namespace cordon {

struct PendingJob {
  GrantedJob granted;
  JobReply answer;
  std::uint64_t number = 0;  // of its request
  Duration patience{};
  Sandbox sandbox;
  Duration started{};
  std::map<std::size_t, Duration> case_starts;  // by place, for a case that followed another in its process
  std::optional<Run> setup;                     // its request, if it sets up a fixture on another machine
  // Of its fixture, sent ahead of it to an executor that replaces a lost one.
  std::deque<FixtureTracker::Setup> setups_ahead;
  std::optional<std::size_t> lender;  // the holder of a fixture whose executor it has, for want of any other
  bool lacks_fixture = false;

  [[nodiscard]] bool is_answered() const {
    return granted.job.purpose == Job::Purpose::list ? answer.recognised.has_value() : answer.ended;
  }
};

}  // namespace cordon
