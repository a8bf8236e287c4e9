#include "verdict/aid_trial.hpp"

#include <functional>

#include "support/catch.hpp"
#include "verdict/suspects.hpp"

namespace cordon {
namespace {

using namespace std::chrono_literals;
using Finding = AidTrial::Finding;

struct Tried {
  AidTrial trial;
  int runs = 0;

  [[nodiscard]] Finding finding() const { return trial.suspects().front().finding; }
};

// `fails` is given the aids that a run has, and its number.
Tried try_case(const std::function<bool(Aids, int)>& fails, std::uint32_t seed = 1, Duration length = 1ms) {
  Tried tried{AidTrial({.used = Aids::all(), .seed = seed})};
  while (const auto step = tried.trial.step()) {
    const Aids left{static_cast<std::uint8_t>(Aids::all().bits & ~step->withheld.bits)};
    const std::array result{fails(left, tried.runs++) ? AidTrial::Result::went_wrong : AidTrial::Result::passed};
    tried.trial.report(result, length);
  }
  return tried;
}

TEST_CASE("a trial withholds the aid that is the cause, and none that works without it") {
  const auto [aid, kept] = GENERATE(std::pair(Aid::fork_at_case, Aid::fork), std::pair(Aid::fork, Aid::preload),
                                    std::pair(Aid::child_tracer, Aid::tracer), std::pair(Aid::tracer, Aid::fork),
                                    std::pair(Aid::preload, Aid::tracer));
  const Tried tried = try_case([cause = aid](Aids aids, int /*run*/) { return aids.has(cause); });
  REQUIRE(tried.finding() == Finding::aid);
  CHECK(tried.trial.remedy()->aids.has(aid));
  CHECK_FALSE(tried.trial.remedy()->aids.has(kept));
  CHECK(tried.runs <= 30);
}

TEST_CASE("a trial ends after one run if the case fails bare, or is too slow to repeat") {
  const Tried broken = try_case([](Aids /*aids*/, int /*run*/) { return true; });
  CHECK(broken.finding() == Finding::wrong_bare);
  CHECK(broken.runs == 1);
  const Tried slow = try_case([](Aids aids, int /*run*/) { return !aids.empty(); }, 1, 30s);
  CHECK(slow.finding() == Finding::too_slow);
  CHECK(slow.runs == 1);
}

TEST_CASE("a flaky case is blamed on an aid about once in 1,000 trials at most, whatever its pattern") {
  constexpr std::uint32_t trials = 4000;
  std::mt19937 random(7);
  const auto pattern = GENERATE(0, 1, 2, 3);
  const auto fails = [&](Aids /*aids*/, int run) {
    return run > 0 && (pattern == 0 ? run % 2 == 1 : random() % 10 < (pattern == 1 ? 1U : pattern == 2 ? 5U : 8U));
  };
  int blamed = 0;
  for (std::uint32_t seed = 0; seed < trials; ++seed) blamed += try_case(fails, seed).finding() == Finding::aid ? 1 : 0;
  // The worst pattern has one failure in each pair. Its expected count is 3.9.
  CHECK(blamed <= (pattern == 0 ? 10 : 1));
}

TEST_CASE("a pass with fewer aids counts only if the process did otherwise") {
  using Result = AidTrial::Result;
  const auto compare = [](Verdict verdict, ProcessOutline first, ProcessOutline further) {
    return compare_with({.verdict = std::move(verdict), .process = first},
                        {.verdict = {Status::passed}, .process = further});
  };
  const ProcessOutline reported{.has_whole_report = true};
  CHECK(compare({Status::unresolved, Cause::crash}, {.signal = 11}, {}) == Result::passed);
  CHECK(compare({Status::unresolved, Cause::timeout}, {}, {}) == Result::passed);
  CHECK(compare({Status::failed, Cause::assertion}, reported, reported) == Result::passed);
  // A handler that exits with 0, an exit inside a case, a dropped result, and a teardown that the report leaves out.
  CHECK(compare({Status::unresolved, Cause::crash}, {}, {}) == Result::unclear);
  CHECK(compare({Status::unresolved, Cause::no_done}, {.exit_status = 3}, {.exit_status = 3}) == Result::unclear);
  CHECK(compare({Status::failed, Cause::assertion}, reported, {}) == Result::unclear);
  CHECK(compare({Status::unresolved, Cause::assertion, Stage::teardown}, reported, reported) == Result::unclear);
}

}  // namespace
}  // namespace cordon
