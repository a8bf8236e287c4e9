#include "schedule/scheduler.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "schedule/jobserver.hpp"
#include "support/catch.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;

std::vector<Entry> random_entries(std::mt19937& random) {
  std::vector<Entry> entries(1 + random() % 12);
  for (std::size_t index = 0; index < entries.size(); ++index) {
    Entry& entry = entries[index];
    Claims& claims = entry.policy.claims;
    if (random() % 3 == 0) claims.locks = {random() % 2 == 0 ? "door" : "window"};
    claims.serial = random() % 8 == 0;
    claims.slots = random() % 4 == 0 ? 3 : 1;
    if (index > 0 && random() % 3 == 0) entry.after = {random() % index};
    entry.cost = static_cast<double>(random() % 3);
    entry.rules.may_be_built_during_run = entry.rules.keeps_order_with_one_job = random() % 2 == 0;
  }
  return entries;
}

bool may_run_together(const std::vector<GrantedJob>& running, std::size_t slots) {
  std::size_t used = 0;
  std::vector<std::string> locks;
  for (const GrantedJob& one : running) {
    const Claims& claims = one.job.policy->claims;
    used += claims.serial ? slots : std::min<std::size_t>(claims.slots, slots);
    locks.insert(locks.end(), claims.locks.begin(), claims.locks.end());
  }
  std::sort(locks.begin(), locks.end());
  return used <= slots && std::adjacent_find(locks.begin(), locks.end()) == locks.end();
}

TEST_CASE("every job runs once, after its predecessors, and never beside one that it excludes") {
  std::mt19937 random(7);
  constexpr std::uint32_t cases_each = 3;
  for (std::uint32_t round = 0; round < 500; ++round) {
    CAPTURE(round);
    const std::vector<Entry> entries = random_entries(random);
    const std::size_t slots = 1 + random() % 4;
    ResourcePool claims(slots, {});
    Scheduler schedule(entries, claims, slots, round % 2 * round);
    std::vector<GrantedJob> running;
    std::vector<bool> ended(entries.size());
    std::size_t jobs = 0;
    do {
      while (auto granted = schedule.take(running.size() % slots)) {
        const std::vector<std::size_t>& after = entries[granted->job.entry].after;
        REQUIRE((after.empty() || ended[after.front()]));
        running.push_back(std::move(*granted));
        ++jobs;
      }
      if (running.empty()) break;
      REQUIRE(may_run_together(running, slots));
      std::swap(running[random() % running.size()], running.back());
      const Job& job = running.back().job;
      for (std::uint32_t index = 0; job.purpose == Job::Purpose::list && index < cases_each; ++index) {
        schedule.add({Job::Purpose::run, job.entry, job.policy, {index}});
      }
      ended[job.entry] = schedule.finish(running.back());
      running.pop_back();
    } while (jobs > 0);
    REQUIRE(jobs == entries.size() * (cases_each + 1));
  }
}

TEST_CASE("memory is granted while it lasts, and a claim for too much takes it all") {
  const Claims plain;
  ResourcePool claims(4, {}, 100);
  const auto first = claims.grant(plain, 60);
  REQUIRE(first);
  CHECK_FALSE(claims.grant(plain, 41));
  CHECK_FALSE(claims.grant(plain, 500));
  claims.release(*first);
  CHECK(claims.grant(plain, 500));
  CHECK_FALSE(claims.grant(plain, 1));
  CHECK(claims.grant(plain, 0));
}

TEST_CASE("a slot stays with the program that it has warm") {
  const std::vector<Entry> entries(2);
  ResourcePool claims(2, {});
  Scheduler schedule(entries, claims, 2, 0);
  for (std::size_t slot = 0; slot < 2; ++slot) {
    const GrantedJob listing = *schedule.take(slot);
    for (std::uint32_t index = 0; index < 3; ++index) {
      schedule.add({Job::Purpose::run, listing.job.entry, listing.job.policy, {index}});
    }
    schedule.finish(listing);
  }
  for (int round = 0; round < 3; ++round) {
    const std::size_t first_slot = round == 0 ? 0 : 1;
    const GrantedJob first = *schedule.take(first_slot);
    const GrantedJob second = *schedule.take(1 - first_slot);
    CHECK(first.job.entry == first_slot);
    CHECK(second.job.entry == 1 - first_slot);
    schedule.finish(first);
    schedule.finish(second);
  }
}

TEST_CASE("tokens are taken from make's jobserver, and given back") {
  const Pipe pipe = make_pipe();
  REQUIRE(write_all(pipe.write_end.get(), "+"));
  {
    auto jobserver =
        Jobserver::join(fmt::format(" -j2 --jobserver-auth={},{}", pipe.read_end.get(), pipe.write_end.get()));
    REQUIRE(jobserver);
    CHECK(jobserver->may_start_beside(0));
    CHECK(jobserver->may_start_beside(1));
    CHECK_FALSE(jobserver->may_start_beside(2));
  }
  CHECK((fcntl(pipe.read_end.get(), F_GETFL) & O_NONBLOCK) == 0);
  fcntl(pipe.read_end.get(), F_SETFL, O_NONBLOCK);
  std::array<char, 2> tokens{};
  CHECK(read(pipe.read_end.get(), tokens.data(), tokens.size()) == 1);
  CHECK_FALSE(Jobserver::join("-j2 --jobserver-auth=900,901"));
  CHECK_FALSE(Jobserver::join("-j2"));
}

TEST_CASE("entries that wait for one lock are not all tried again for each job") {
  constexpr std::size_t count = 1000;
  std::vector<Entry> entries(count);
  const bool is_listed_in_turn = GENERATE(true, false);
  for (Entry& entry : entries) {
    entry.policy.claims.locks = {"database"};
    entry.rules.may_be_built_during_run = is_listed_in_turn;
  }
  ResourcePool resources(2, {});
  Scheduler scheduler(entries, resources, 2, 0);
  std::size_t tried = 0;
  const JobFilter counts = [&](const Job& /*job*/) { return ++tried > 0; };
  for (std::size_t entry = 0; entry < count; ++entry) {
    const auto granted = scheduler.take(0, counts);
    REQUIRE((granted && granted->job.entry == entry));
    REQUIRE_FALSE(scheduler.take(1, counts));
    scheduler.finish(*granted);
  }
  CHECK_FALSE(scheduler.has_jobs());
  CHECK(tried <= 3 * count);
}

}  // namespace
}  // namespace cordon
