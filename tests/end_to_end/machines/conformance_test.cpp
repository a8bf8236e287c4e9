// The conformance suite passes a sound executor, and names the fault of each broken one.
#include "executors/conformance.hpp"

#include "support/runs.hpp"

namespace cordon::testing {
namespace {

using Failures = std::set<std::string>;

// A real executor, behind something that changes what it is told and what it says.
struct Tampering {
  std::function<void(Run&)> down;
  std::function<void(Report&)> up;
};

class Tampered final : public Connection {
 public:
  Tampered(std::unique_ptr<Connection> sound, Tampering tampering)
      : sound_(std::move(sound)), tampering_(std::move(tampering)) {}

  void send(const Request& request) override {
    Request changed = request;
    if (auto* const run = std::get_if<Run>(&changed); run != nullptr && tampering_.down) tampering_.down(*run);
    sound_->send(changed);
  }

  Report receive() override {
    Report report = sound_->receive();
    if (tampering_.up) tampering_.up(report);
    return report;
  }

  void kill() override { sound_->kill(); }

 private:
  std::unique_ptr<Connection> sound_;
  Tampering tampering_;
};

Failures failed_checks(const Tampering& tampering) {
  const std::filesystem::path helpers =
      std::filesystem::path(cordon_path()).parent_path().parent_path() / "libexec/cordon";
  const Connect sound = connect_through({.command = {helpers / "cordon-executor"}}, patience);
  Failures failed;
  std::size_t checks = 0;
  check_executors([&] { return std::make_unique<Tampered>(sound(), tampering); }, helpers / "cordon-probe",
                  [&](const client::CheckResult& result) {
                    ++checks;
                    if (!result.failure.empty()) failed.insert(result.name);
                  });
  CHECK(checks == 8);
  return failed;
}

Tampering hiding(Ending ending, Progress progress) {
  return {.up = [=](Report& report) {
    auto* const end = std::get_if<ProcessEnded>(&report);
    if (end != nullptr && end->ending == ending && end->progress == progress) *end = {.clean_status = true};
  }};
}

bool stops_early(const Run& run) {
  return std::ranges::any_of(run.program.environment,
                             [](const std::string& change) { return contains(change, "STOP_IN"); });
}

TEST_CASE("the local executor conforms, and so does one that finishes a batch before it can be stopped") {
  CHECK(failed_checks({}) == Failures{});
  CHECK(failed_checks({.down =
                           [](Run& run) {
                             if (stops_early(run)) run.program.environment.clear();
                           },
                       .up =
                           [](Report& report) {
                             if (std::holds_alternative<CaseStarted>(report)) report = CaseStarted{};
                           }}) == Failures{});
}

TEST_CASE("each broken executor fails its own check, and no other") {
  SECTION("it remembers an earlier seed") {
    bool has_failed_before = false;
    const Failures failed = failed_checks({.up = [&](Report& report) {
      if (std::holds_alternative<CaseFailed>(report) && !std::exchange(has_failed_before, true))
        report = CaseFailed{0, {.text = "stale"}};
    }});
    CHECK(failed == Failures{"seeds-are-equal"});
  }
  SECTION("it calls a case passed that it has only begun") {
    bool stops = false;
    const Failures failed =
        failed_checks({[&](Run& run) { stops = stops_early(run); },
                       [&](Report& report) {
                         if (const auto* const fault = std::get_if<CaseFailed>(&report); fault != nullptr && stops)
                           report = CaseEnded{fault->index, Outcome::passed};
                         if (auto* const end = std::get_if<CaseEnded>(&report); end != nullptr && stops)
                           end->outcome = Outcome::passed;
                       }});
    CHECK(failed == Failures{"interrupted-work-resumes"});
  }
  SECTION("it changes line ends") {
    CHECK(failed_checks({.up = [](Report& report) {
            if (auto* const text = std::get_if<Printed>(&report)) std::erase(text->bytes, '\r');
          }}) == Failures{"output-is-intact"});
  }
  SECTION("it runs a repeated request") {
    CHECK(failed_checks({[](Run& run) { run.number = 0; }}) == Failures{"repeat-is-a-replay"});
  }
  SECTION("it refuses only after running") {
    bool refuses = false;
    const Failures failed =
        failed_checks({[&](Run& run) { refuses = std::exchange(run.supervision.builds, {}).at(0).build == "another"; },
                       [&](Report& report) {
                         if (refuses && !std::holds_alternative<Answered>(report))
                           report = ProcessEnded{.ending = Ending::not_spawned, .detail = "refused"};
                       }});
    CHECK(failed == Failures{"refusal-changes-nothing"});
  }
  SECTION("it hides a crash") {
    CHECK(failed_checks(hiding(Ending::crashed, Progress::before_done)) == Failures{"crash-is-contained"});
  }
  SECTION("it hides a hang") {
    CHECK(failed_checks(hiding(Ending::timed_out, Progress::before_done)) == Failures{"hang-is-contained"});
  }
  SECTION("it takes an exit for Done") {
    const Failures failed = failed_checks({.up = [](Report& report) {
      const auto* const end = std::get_if<ProcessEnded>(&report);
      if (end != nullptr && end->ending == Ending::exited && end->progress == Progress::before_done)
        report = CaseEnded{0, Outcome::passed};
    }});
    CHECK(failed == Failures{"missing-done-is-contained"});
  }
}

TEST_CASE("doctor describes each failure of a launcher, and goes on") {
  const Workspace workspace;
  const Finished doctor =
      verb(workspace, {"doctor", "--launcher", "sh -c 'echo no such queue >&2'", "--launcher", "env"});
  CHECK(doctor.status == 1);
  const Words lines = lines_in(doctor.out);
  const auto lines_with = [&](const char* part) {
    return std::ranges::count_if(lines, [&](const std::string& line) { return contains(line, part); });
  };
  CHECK(lines_with("FAILED ") == 8);
  CHECK(lines_with("answered: no such queue") == 8);
  CHECK(lines_with("ok   ") == 8);
}

// Pays three sums, and notes each in a journal.
struct Payments : client::RecoveryFactory {
  std::size_t seed() override {
    paid = noted = 0;
    return 3;
  }
  void interrupt_after(std::size_t steps) override {
    if (steps == throws_at) throw std::runtime_error("the disk is full");
    paid = steps;
    noted = notes_late && steps == 2 ? 1 : steps;
  }
  void resume() override {
    for (; noted < 3; ++noted) ++paid;
  }
  std::string state() override { return is_blind ? "" : std::to_string(paid); }

  bool notes_late = false;
  bool is_blind = false;
  std::size_t throws_at = 9;
  std::size_t paid = 0;
  std::size_t noted = 0;
};

TEST_CASE("the client library checks a user's own recovery") {
  Payments payments;
  std::string expected;
  SECTION("sound") {}
  SECTION("one step is repeated") {
    payments.notes_late = true;
    expected = "interrupted after 2 of 3 steps, it resumed to another state\nexpected:\n3\nfound:\n4";
  }
  SECTION("the factory throws") {
    payments.throws_at = 3;
    expected = "interrupted after 3 of 3 steps, an error: the disk is full";
  }
  SECTION("the state shows nothing") {
    payments.is_blind = true;
    expected = "the work leaves the state as it was, so nothing would show a loss";
  }
  const std::vector<client::CheckResult> results = client::check_recovery(payments);
  REQUIRE(results.size() == 2);
  CHECK(results[0].failure == "");
  CHECK(results[1].failure == expected);
}

}  // namespace
}  // namespace cordon::testing
