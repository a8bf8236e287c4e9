// cordon debug: a debugger on exactly one case.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/print.hpp"
#include "base/shell.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "cli/shared_options.hpp"
#include "cli/verbs.hpp"
#include "isolation/scratch.hpp"
#include "sources/programs.hpp"
#include "workflow/debugger.hpp"
#include "workflow/single_case.hpp"
#include "workflow/stored_core.hpp"

namespace cordon {
namespace {

using Process = DebugTarget::Process;

void note(std::string_view text) { print_err("note: {}\n", printable(text)); }

// A terminal test's own process is only the driver of its steps.
DebugTarget target_of(const FoundCase& found, const Program& program) {
  const Attempt* const fault = found.fault();
  const bool is_terminal_test = program.path == helper_path("cordon-terminal-driver");
  const Process usual = is_terminal_test ? Process::first_child : Process::own;
  if (fault == nullptr) return {Cause::none, usual};
  // A hang has the stacks of all processes.
  const bool has_childs_stack =
      fault->verdict.cause != Cause::timeout && std::ranges::any_of(fault->stacks, &Stack::in_other_process);
  return {fault->verdict.cause, has_childs_stack ? Process::crashing_child : usual};
}

// A framework that stopped at each failed check would stop short of a crash or a hang.
Describe::Purpose purpose_for(const Debugger& debugger, DebugTarget target) {
  const Cause cause = target.cause;
  if (debugger.kind == Debugger::Kind::none) return Describe::Purpose::run;
  if (target.process != Process::own) return Describe::Purpose::stop_at_crash;
  if (cause == Cause::exception) return Describe::Purpose::stop_at_throw;
  const bool is_check = cause == Cause::none || cause == Cause::assertion || cause == Cause::order_dependent;
  return is_check ? Describe::Purpose::stop_at_failure : Describe::Purpose::stop_at_crash;
}

// A debugger loads only a binary, so it is given what the kernel would run.
void put_interpreter_first(std::vector<std::string>& words) {
  std::string line(256, '\0');
  std::ifstream(words.front()).read(line.data(), std::ssize(line) - 1);
  if (!line.starts_with("#!")) return;
  line = line.substr(0, line.find_first_of(std::string_view("\n\0", 2)));
  line.erase(line.find_last_not_of(" \t") + 1);
  line.erase(0, line.find_first_not_of(" \t", 2));
  const std::size_t gap = line.find_first_of(" \t");
  if (gap != std::string::npos) words.insert(words.begin(), line.substr(line.find_first_not_of(" \t", gap)));
  words.insert(words.begin(), line.substr(0, gap));
}

void advise(const FoundCase& found, const ReadyCase& ready, const Debugger& debugger, DebugTarget target) {
  const Cause cause = target.cause;
  const Run& request = ready.request;
  if (ready.results.is_self_listing() || (request.whole_program && ready.results.runnable > 1)) {
    note("this program cannot select the case, so all of it runs");
  }
  if (cause == Cause::order_dependent || (cause != Cause::none && !found.predecessors.empty())) {
    note("it went wrong in a process that it shared; if it passes alone, try cordon bisect");
  }
  if (request.supervision.sandbox.kind != Sandbox::Kind::none) note("it runs outside its sandbox");
  if (request.supervision.limits != Limits()) note("it runs without its limits");
  if (debugger.kind == Debugger::Kind::none) return;
  if (request.program.wrapper.size() > ready.entry.prelude.size()) {
    note("it runs without its wrapper, " +
         shell_line(std::span(request.program.wrapper).subspan(ready.entry.prelude.size())));
  }
  if (target.process != Process::own && debugger.kind == Debugger::Kind::rr)
    note("to replay a child process, use rr ps and rr replay -f");
  if (cause == Cause::timeout) note("it hung last time: press Ctrl-C when it does");
}

void require_installed(const Debugger& debugger, const Environment& environment) {
  if (debugger.kind == Debugger::Kind::none) return;
  const std::string& name = debugger.words.front();
  const std::string path = environment.find_program(name, std::filesystem::current_path());
  if (path.find('/') == std::string::npos || access(path.c_str(), X_OK) != 0) {
    throw UsageError(fmt::format("{} is not installed; install it, or use --debugger or --print", name));
  }
}

// Not run_and_wait: Ctrl-C must reach only the debugger, and std::system ignores it here while it waits.
int run_in_foreground(const std::string& command) {
  const SignalChange pipes(SIGPIPE, SIG_DFL);
  const TemporaryFolder temporary;
  const std::string line = fmt::format("trap : INT QUIT; export TMPDIR={0} TEST_TMPDIR={0}; {1}",
                                       shell_word(temporary.path().string()), command);
  const int status = checked("starting a shell", [&] { return std::system(line.c_str()); });
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int open_core(const CaseChoice& choice, const Debugger& debugger, bool only_prints) {
  const StoredCore core = find_core(choice);
  const std::string command = core_command(debugger, core.program, core.path);
  for (const std::string& library : core.rebuilt_libraries)
    note(library + " is no longer the build that ran, so its frames may be wrong");
  if (!only_prints) return run_in_foreground(command);
  print_out(command + '\n');
  return 0;
}

}  // namespace

int debug_verb(const Invocation& invocation) {
  CaseChoice choice;
  Debugger debugger;
  bool only_prints = false;
  bool opens_core = false;
  Syntax syntax;
  add_case_choice(syntax, choice);
  syntax.text("--debugger", "COMMAND", "gdb (the default), lldb or rr, with any arguments; none runs the case bare",
              [&](const std::string& text) { debugger = debugger_from(split_words(text)); });
  syntax.flag("--core", "Open the core that `run --cores` kept of its bucket, and run nothing", opens_core);
  syntax.flag("--print", "Print the shell command instead", only_prints);
  syntax.footer("Words after -- go to the program.");
  if (!syntax.parse(invocation)) return 0;

  const Environment inherited = Environment::of_this_process();
  if (!only_prints) require_installed(debugger, inherited);
  if (!debugger.words.empty() && debugger.words.front().find('/') != std::string::npos) {
    debugger.words.front() = std::filesystem::absolute(debugger.words.front());
  }
  if (opens_core) return open_core(choice, debugger, only_prints);
  const FoundCase found = find_case(choice, parse_run_words);
  int status = 0;
  visit_case(found, only_prints ? WithFixtures::no : WithFixtures::yes, [&](const ReadyCase& ready) {
    const DebugTarget target = target_of(found, ready.request.program);
    CommandLine line = command_line_of(ready, purpose_for(debugger, target));
    if (debugger.kind != Debugger::Kind::none) put_interpreter_first(line.words);
    advise(found, ready, debugger, target);
    const std::string command =
        debug_command(debugger, ready.request.program, std::move(line), target, inherited, ready.entry.prelude);
    if (!only_prints) {
      status = run_in_foreground(command);
      return;
    }
    for (const std::string& fixture : ready.entry.fixtures.needs) {
      note(fmt::format("it needs the fixture {}, which is set up only without --print", fixture));
    }
    print_out(command + '\n');
  });
  return status;
}

}  // namespace cordon
