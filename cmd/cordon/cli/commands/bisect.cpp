// cordon bisect: the earlier cases that break one which passes alone.
#include <fmt/format.h>

#include <set>

#include "base/print.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "cli/shared_options.hpp"
#include "cli/verbs.hpp"
#include "executors/blocking_client.hpp"
#include "executors/reply_collector.hpp"
#include "verdict/expectations.hpp"
#include "verdict/judge.hpp"
#include "verdict/polluter_search.hpp"
#include "workflow/single_case.hpp"

namespace cordon {
namespace {

class Bisection {
 public:
  Bisection(const FoundCase& found, const ReadyCase& ready, std::optional<Duration> timeout)
      : found_(found), ready_(ready), policy_(*victim().policy), executor_(ready.executor) {
    policy_.timeout = timeout.value_or(policy_.timeout);
    policy_.isolation = Isolation::batch;
  }

  // Returns the exit status. `is_elsewhere`: the user is not in the run's folder.
  int carry_out(bool is_elsewhere) {
    if (const Trial alone = run({}); alone.broke) {
      return give_up(fmt::format("goes wrong alone, so no earlier case is to blame: {}", headline(alone)));
    }
    const Trial all = run_to_victim(suspects());
    if (all.before.empty()) return give_up("passes alone, and no case runs before it");
    if (!all.broke)
      return give_up(fmt::format("passes after the {} before it too", counted(all.before.size(), "case")));
    const CaseSet needed = smallest_breaking_set(all.before, [&](const CaseSet& cases) { return run(cases).broke; });
    const Trial again = run(needed);
    if (!again.broke) return give_up("does not go wrong every time after the same cases, so it may be flaky");
    report(again, is_elsewhere);
    return 0;
  }

 private:
  struct Trial {
    bool reached = false;  // the victim has a verdict of its own
    bool broke = false;
    Verdict verdict;
    CaseSet before;            // in the order in which they ran
    std::uint32_t blamed = 0;  // the case to which the process's end is attributed
  };

  [[nodiscard]] const CaseRecord& victim() const { return ready_.results.cases[ready_.index]; }
  [[nodiscard]] const std::string& name_of_case(std::uint32_t index) const {
    return ready_.results.cases[index].result.name;
  }
  static std::string headline(const Trial& trial) {
    const Verdict& verdict = trial.verdict;
    return fmt::format("{} ({}): {}", name_of(verdict.status), name_of(verdict.cause),
                       printable(first_line(verdict.message)));
  }

  // Those that shared its process in the stored run; failing that, all that may come before it.
  [[nodiscard]] CaseSet suspects() const {
    const std::set<std::string_view> stored(found_.predecessors.begin(), found_.predecessors.end());
    CaseSet cases;
    for (std::uint32_t index = 0; index < ready_.results.cases.size(); ++index) {
      const bool may_precede =
          stored.empty() ? index < ready_.index || found_.shuffle_seed != 0 : stored.contains(name_of_case(index));
      const bool can_share = ready_.results.cases[index].availability == Availability::runnable;
      if (may_precede && can_share && index != ready_.index) cases.push_back(index);
    }
    return cases;
  }

  // Leaves out each case that ends the process before the victim's turn.
  Trial run_to_victim(CaseSet cases) {
    if (cases.empty()) return {};
    for (;;) {
      Trial trial = run(cases);
      if (trial.reached || std::erase(cases, trial.blamed) == 0) return trial;
    }
  }

  Trial run(CaseSet cases) {
    cases.push_back(ready_.index);
    std::ranges::sort(cases);
    Run request = ready_.request;
    request.cases.clear();
    for (const std::uint32_t index : cases) request.cases.push_back(ready_.results.cases[index].id());
    request.whole_program = ready_.results.whole_program && cases.size() == ready_.results.runnable;
    request.fastest = {Route::exec};
    request.supervision.timeout = policy_.timeout;
    request.supervision.timeout_per_case = true;

    Trial trial;
    JobReply answer(cases.size());
    bool has_started = false;
    executor_.ask(request, [&](Report report) {
      if (std::holds_alternative<Launched>(report)) {
        trial.before.clear();
        has_started = false;
      }
      if (const auto* const started = std::get_if<CaseStarted>(&report)) {
        const std::uint32_t index = cases.at(started->index);
        has_started |= index == ready_.index;
        if (!has_started && (trial.before.empty() || trial.before.back() != index)) trial.before.push_back(index);
      }
      collect_report(answer, std::move(report));
    });
    answer.facts.is_part = !request.whole_program;
    take_verdict(judge(std::move(answer.facts), policy_), cases, trial);
    const std::string outcome = trial.reached ? std::string(name_of(trial.verdict.status))
                                              : printable(name_of_case(trial.blamed)) + " ended the process";
    print_err("run {}: {}: {}\n", ++runs_, cases.size() == 1 ? "alone" : "with " + counted(cases.size() - 1, "case"),
              outcome);
    return trial;
  }

  void take_verdict(const Judgement& judgement, const CaseSet& cases, Trial& trial) {
    const auto place = static_cast<std::size_t>(std::ranges::find(cases, ready_.index) - cases.begin());
    trial.blamed = cases[judgement.blamed];
    const std::optional<Attempt>& attempt = judgement.attempts[place];
    trial.reached = attempt && attempt->verdict.status != Status::blocked;
    if (!trial.reached) return;
    trial.verdict = attempt->verdict;
    // A fault at exit is attributed to the last case. It counts against the victim only if it did so in the stored run.
    if (judgement.before_exit && judgement.blamed == place && cases.size() > 1) {
      const bool is_own = is_bad(judgement.before_exit->status);
      if (is_own || fails_by_itself_ || found_.fault() == nullptr) trial.verdict = *judgement.before_exit;
      fails_by_itself_ |= is_own;
    } else {
      fails_by_itself_ |= is_bad(trial.verdict.status);
    }
    if (policy_.expects_failure) apply_expected_failure(trial.verdict);
    trial.broke = is_bad(trial.verdict.status);
  }

  [[nodiscard]] int give_up(std::string_view finding) const {
    print_out(fmt::format("{} {}\n", printable(found_.key.name), finding));
    return 1;
  }

  [[nodiscard]] std::string command_for(const CaseSet& needed) const {
    std::vector<std::string> names;
    for (const std::uint32_t index : needed) names.push_back(name_of_case(index));
    names.push_back(found_.key.name);
    CaseCommands commands{.run = ready_.arguments.reports.commands.run};
    std::vector<std::string>& options = commands.run.options;
    std::erase_if(options, [](const std::string& word) { return word.starts_with("--isolate="); });
    options.insert(options.end(), {"--isolate", "program"});
    if (found_.shuffle_seed != 0) options.push_back(fmt::format("--shuffle={}", found_.shuffle_seed));
    return commands.rerun(found_.key.suite, names);
  }

  void report(const Trial& trial, bool is_elsewhere) const {
    std::string text = fmt::format("{} passes alone, and goes wrong after {}:\n", printable(found_.key.name),
                                   trial.before.size() == 1 ? "this case" : "these cases together");
    for (const std::uint32_t index : trial.before) text += fmt::format("    {}\n", printable(name_of_case(index)));
    text += fmt::format("It is then {}\nFound in {}. To see it{}:\n    {}\n", headline(trial), counted(runs_, "run"),
                        is_elsewhere ? ", in " + printable(found_.folder.string()) : "", command_for(trial.before));
    print_out(text);
  }

  const FoundCase& found_;
  const ReadyCase& ready_;
  Policy policy_;
  BlockingClient executor_;
  std::size_t runs_ = 0;
  bool fails_by_itself_ = false;  // and not through its process's exit
};

}  // namespace

int bisect_verb(const Invocation& invocation) {
  CaseChoice choice;
  std::optional<Duration> timeout;
  Syntax syntax;
  add_case_choice(syntax, choice);
  syntax.text("--timeout", "TIME", "For each case (default: as in the stored run)",
              [&](const std::string& text) { timeout = parse_duration(text); });
  syntax.footer("Words after -- go to the program.");
  if (!syntax.parse(invocation)) return 0;

  const FoundCase found = find_case(choice, parse_run_words);
  const bool is_elsewhere = found.folder != std::filesystem::current_path();
  int status = 0;
  visit_case(found, WithFixtures::yes, [&](const ReadyCase& ready) {
    if (ready.results.recognised.result != Recognised::Result::listed ||
        ready.results.cases[ready.index].availability != Availability::runnable) {
      throw UsageError(
          fmt::format("{} has no way to run {} with only some of its other cases", found.key.suite, found.key.name));
    }
    status = Bisection(found, ready, timeout).carry_out(is_elsewhere);
  });
  return status;
}

}  // namespace cordon
