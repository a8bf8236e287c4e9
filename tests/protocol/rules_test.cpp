#include "protocol/rules.hpp"

#include <algorithm>
#include <random>
#include <set>

#include "support/catch.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;
using Kind = effect::Breach::Kind;

constexpr Pid processes = 3;

// What each process did and what came of it, in one random test.
struct Story {
  struct Process {
    std::vector<Call> calls;
    std::optional<Duration> deadline;

    template <typename Wanted>
    [[nodiscard]] std::int64_t count() const {
      return std::count_if(calls.begin(), calls.end(),
                           [](const Call& one) { return std::holds_alternative<Wanted>(one); });
    }
    [[nodiscard]] bool may_leave() const {
      return count<call::Done>() + count<call::Teardown>() + count<call::WillTerminate>() > 0;
    }
    [[nodiscard]] bool has_its_points() const {
      for (const Call& one : calls) {
        const auto* const points = std::get_if<call::SetTestPointCount>(&one);
        if (points != nullptr) return points->count == count<call::PassTestPoint>();
      }
      return true;
    }
    // The table of calls, read literally.
    [[nodiscard]] bool must_not(const Call& next) const {
      const auto* const points = std::get_if<call::SetTestPointCount>(&next);
      if (points != nullptr) return points->count < 0 || count<call::SetTestPointCount>() > 0;
      if (std::holds_alternative<call::PassTestPoint>(next)) return count<call::SetTestPointCount>() == 0;
      const bool ends = std::holds_alternative<call::Done>(next) || std::holds_alternative<call::Teardown>(next) ||
                        std::holds_alternative<call::WillTerminate>(next);
      return ends && deadline;
    }
  };

  explicit Story(unsigned seed) : random(seed) {
    for (auto steps = random() % 30; steps > 0 && !breach && !due_breach; --steps) step();
    for (Pid pid = 1; pid <= processes && !breach && !due_breach; ++pid) end(pid);
  }

  Call any_call(const Process& process) {
    const std::string key(1, static_cast<char>('a' + random() % 2));
    for (;;) {
      const std::array<Call, 12> calls{call::Identify{"name"},
                                       call::Done{},
                                       call::Done{},
                                       call::WillTerminate{Duration(random() % 40)},
                                       call::SetTestPointCount{static_cast<std::int64_t>(random() % 4) - 1},
                                       call::PassTestPoint{},
                                       call::Put{key, std::to_string(ticket)},
                                       call::Put{key, std::to_string(ticket)},
                                       call::Get{key},
                                       call::Get{key},
                                       ReportedResult{"part", 1s, random() % 8 == 0},
                                       random() % 2 == 0 ? Call(call::Fail{"no"}) : Call(call::Teardown{})};
      const Call& next = calls.at(random() % calls.size());
      if (!process.must_not(next) || random() % 10 == 0) return next;
    }
  }

  void step() {
    const Pid pid = 1 + static_cast<Pid>(random() % processes);
    const auto choice = random() % 20;
    if (choice == 0) return end(pid);
    if (choice == 1 && !unanswered.empty()) return rules.withdraw(unanswered.extract(unanswered.begin()).key());
    if (choice < 5) {
      now += Duration(random() % 10);
      for (const auto& [other, process] : living) {
        if (process.deadline && now > *process.deadline) due_breach = Kind::outlived_promise;
      }
      return take(rules.tick(now));
    }
    make(pid, any_call(living[pid]));
  }

  void make(Pid pid, const Call& call) {
    Process& process = living[pid];
    if (process.must_not(call)) due_breach = Kind::protocol;
    process.calls.push_back(call);
    const auto* const wanted = std::get_if<call::Get>(&call);
    const auto* const result = std::get_if<ReportedResult>(&call);
    unanswered[++ticket] = {pid, wanted != nullptr ? wanted->key : ""};
    if (const auto* const item = std::get_if<call::Put>(&call)) put[item->key].push_back(item->value);
    if (const auto* const promise = std::get_if<call::WillTerminate>(&call)) process.deadline = now + promise->within;
    due_failure |= std::holds_alternative<call::Fail>(call) || (result != nullptr && result->failed);
    if (std::holds_alternative<call::Teardown>(call) && !due_breach && !std::exchange(torn_down, true)) {
      for (const auto& [other, rest] : living) due_failure |= !rest.may_leave();
    }
    take(rules.take({pid}, ticket, call, now));
  }

  // A later process may get the same pid.
  void end(Pid pid) {
    if (const auto gone = living.extract(pid)) {
      if (!gone.mapped().may_leave() && !torn_down) due_breach = Kind::deserted;
      due_failure |= !due_breach && !gone.mapped().has_its_points();
    }
    std::erase_if(unanswered, [&](const auto& entry) { return entry.second.first == pid; });
    take(rules.close(pid, {}));
  }

  void take(const Effects& effects) {
    for (const Effect& effect : effects) {
      failed |= std::holds_alternative<Failure>(effect);
      if (const auto* const found = std::get_if<effect::Breach>(&effect)) breach = found->kind;
      if (const auto* const answer = std::get_if<effect::Answer>(&effect)) {
        const auto call = unanswered.extract(answer->ticket);
        stray_answers += call ? 0 : 1;
        if (call && !call.mapped().second.empty()) got[call.mapped().second].push_back(answer->value);
      }
      if (!std::holds_alternative<effect::StopOthers>(effect)) continue;
      ++stops;
      for (const auto& [pid, process] : living) stopped_a_promiser |= process.deadline.has_value();
    }
    for (const auto& [open, call] : unanswered) {
      kept_waiting |= !breach && (call.second.empty() || got[call.second].size() < put[call.second].size());
    }
  }

  std::mt19937 random;
  Rules rules;
  Duration now{};
  Ticket ticket = 0;
  std::map<Pid, Process> living;
  std::map<Ticket, std::pair<Pid, std::string>> unanswered;  // with the key, for a get
  std::map<std::string, std::vector<std::string>> put;
  std::map<std::string, std::vector<std::string>> got;
  std::optional<Kind> breach;
  std::optional<Kind> due_breach;
  bool failed = false;
  bool due_failure = false;
  bool torn_down = false;
  bool stopped_a_promiser = false;
  bool kept_waiting = false;
  int stops = 0;
  int stray_answers = 0;
};

template <typename Property>
void for_many_stories(Property property) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    CAPTURE(seed);
    Story story(seed);
    property(story);
  }
}

TEST_CASE("a test is broken or failed exactly when the table says so") {
  std::set<std::pair<std::optional<Kind>, bool>> seen;
  for_many_stories([&](const Story& story) {
    REQUIRE((story.breach == story.due_breach));
    REQUIRE(story.failed == story.due_failure);
    seen.emplace(story.breach, story.failed);
  });
  CHECK(seen.size() == 8);
}

TEST_CASE("values come out once and in order, and nobody waits while there is one") {
  for_many_stories([](Story& story) {
    REQUIRE(story.stray_answers == 0);
    REQUIRE(!story.kept_waiting);
    for (const auto& [key, values] : story.got) {
      const std::vector<std::string>& all = story.put[key];
      REQUIRE(std::mismatch(values.begin(), values.end(), all.begin(), all.end()).first == values.end());
    }
  });
}

TEST_CASE("a teardown stops the others once, and only after every promise is kept") {
  for_many_stories([](const Story& story) {
    REQUIRE(!story.stopped_a_promiser);
    REQUIRE(story.stops <= (story.torn_down ? 1 : 0));
    if (story.torn_down && !story.breach) REQUIRE(story.stops == 1);
  });
}

TEST_CASE("the limit is on what the queues hold, not on what passes through them") {
  Rules rules;
  const call::Put item{"key", std::string(call_size_limit - Rules::bytes_per_item - 3, 'x')};
  const auto is_taken = [&] { return std::holds_alternative<effect::Answer>(rules.take({1}, 1, item, {}).front()); };
  for (std::size_t held = 0; held < Rules::most_bytes_held; held += call_size_limit) REQUIRE(is_taken());
  rules.take({1}, 1, call::Get{"key"}, {});
  CHECK(is_taken());
  CHECK(!is_taken());
}

}  // namespace
}  // namespace cordon
