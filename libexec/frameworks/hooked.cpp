#include "frameworks/hooked.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "frameworks/hook_reader.hpp"
#include "frameworks/one_case.hpp"

namespace cordon {
namespace {

constexpr std::string_view listed_by_hooks = "hooks";
// The hooks work, but `main` needs all of its cases to run. They are named as they start.
constexpr std::string_view followed_by_hooks = "hooks-whole";

std::string hook_input(hooks::Mode mode, std::span<const CaseId> cases = {}) {
  std::vector<hooks::Selected> selection;
  selection.reserve(cases.size());
  for (const CaseId& one : cases) {
    selection.push_back({hooks::digest_of(one.name), one.match, static_cast<std::uint32_t>(selection.size())});
  }
  std::ranges::sort(selection, {}, [](const hooks::Selected& one) { return std::pair(one.name_digest, one.match); });
  std::string input(reinterpret_cast<const char*>(&mode), sizeof mode);
  return input.append(reinterpret_cast<const char*>(selection.data()), std::span(selection).size_bytes());
}

Availability availability_of(hooks::Listed listed) {
  if (listed == hooks::Listed::runnable) return Availability::runnable;
  return listed == hooks::Listed::disabled ? Availability::disabled : Availability::filtered;
}

std::vector<ListedCase> cases_listed_by_hooks(std::string_view report) {
  std::vector<ListedCase> cases;
  std::unordered_map<std::string_view, std::uint32_t> counts;
  while (const std::optional<HookEvent> event = take_hook_event(report)) {
    if (event->kind != hooks::Event::Kind::listed) continue;
    const std::string name(event->text);
    cases.push_back(
        {{name, "", counts[event->text]++}, availability_of(event->listed), std::string(event->file), event->line});
  }
  for (ListedCase& one : cases) one.id.matches = counts[one.id.name];
  return cases;
}

}  // namespace

Listing HookedFramework::list(const Subject& subject, const TryProgram& try_program) const {
  if (!subject.preloaded) return without_hooks(subject.why_not_preloaded);
  Command command = command_for(subject.program, true);
  command.is_hooked = true;
  command.input = hook_input(hooks::Mode::list);
  const Trial trial = try_program(command);
  std::vector<ListedCase> cases = cases_listed_by_hooks(trial.streamed);
  if (trial.lost_preload) return without_hooks("it executes another program");
  if (trial.has_cases_in_child) return without_hooks("its main runs cases in a child process");
  if (cases.empty()) return without_hooks("its framework's run function was not found, or not called");
  if (trial.exited && trial.exit_status == 0) {
    return {.dialect = std::string(listed_by_hooks), .cases = std::move(cases)};
  }
  return {Recognised::Result::self_listing, std::string(followed_by_hooks),
          "it runs whole, since its main fails when no case runs; a crash or a hang loses the cases after it"};
}

Listing HookedFramework::without_hooks(std::string_view why) const {
  if (!prints_its_cases()) return as_written(std::string(why));
  return {Recognised::Result::self_listing, "",
          fmt::format("it runs whole, since {}; its cases are read from its output, and a crash or a hang loses those "
                      "after it",
                      why)};
}

bool HookedFramework::needs_preload(const Run& run) const {
  return run.dialect == listed_by_hooks || run.dialect == followed_by_hooks;
}

Command HookedFramework::select(const Subject& subject, const Run& run) const {
  Command command = command_for(subject.program, needs_preload(run));
  command.is_hooked = needs_preload(run);
  if (run.dialect == listed_by_hooks) {
    command.input = hook_input(run.whole_program ? hooks::Mode::run_all : hooks::Mode::run_selected, run.cases);
  } else if (command.is_hooked) {
    command.input = hook_input(hooks::Mode::run_all);
  }
  return command;
}

Command HookedFramework::describe(const Subject& subject, const Describe& request) const {
  Command command = command_for(subject.program, true);
  command.breakpoints = breakpoints(request.purpose);
  if (request.run.dialect != listed_by_hooks || request.run.whole_program) return command;
  const CaseId& one = request.run.cases.front();
  command.environment.push_back("LD_PRELOAD=" + subject.preload_list);
  command.environment.push_back(fmt::format("{}={}:{}:{}", hooks::case_variable, name(), one.match, one.name));
  return command;
}

std::unique_ptr<ReportReader> HookedFramework::read(const Subject& subject, const Run& run, CaseLog& log) const {
  if (!needs_preload(run)) return read_unhooked(subject, run, log);
  return read_hook_events(*this, run, run.dialect == followed_by_hooks, log);
}

std::unique_ptr<ReportReader> HookedFramework::read_unhooked(const Subject& /*subject*/, const Run& run,
                                                             CaseLog& log) const {
  static const ReportWording unknown;
  return read_one_case(run, log, wording() != nullptr ? *wording() : unknown);
}

}  // namespace cordon
