// cordon exec.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/print.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "cli/arguments.hpp"
#include "cli/exec/bazel.hpp"
#include "cli/exec/ending.hpp"
#include "cli/exec/pass_through.hpp"
#include "cli/exec/xml_report.hpp"
#include "cli/verbs.hpp"
#include "isolation/environment.hpp"
#include "sources/programs.hpp"
#include "workflow/running.hpp"

namespace cordon {
namespace {

// Meson kills cordon half a second after its SIGTERM, and the stacks are reported only once the test has ended.
constexpr std::chrono::milliseconds grace_under_runner{200};

std::string path_of_command(const std::string& word) {
  std::string path = Environment::of_this_process().find_program(word, std::filesystem::current_path());
  const std::string why = path.starts_with('/') ? why_not_runnable(path) : "it is not on the PATH";
  if (!why.empty()) throw UsageError(fmt::format("cannot run '{}': {}", word, why));
  return path;
}

std::optional<Arguments> parse_exec_arguments(const Invocation& invocation) {
  Arguments arguments{.jobs = 1};
  Syntax syntax;
  add_program_options(syntax, arguments);
  for (const char* const name : {"PATH", "--cwd", "--profile", "--build", "--live"}) syntax.withdraw(name);
  syntax.reword("--jobs", "Job slots, for --isolate case or batch (default: 1)");
  syntax.reword("--timeout", "For each case, such as 90s (default: none)");
  syntax.reword("--isolate", "What one process runs (default: the program, until a case ends it)");
  syntax.reword("--grace", "From SIGTERM to SIGKILL (default: 200ms)");
  syntax.footer("The command and its arguments follow --, as in: cordon exec -- ./parser_tests --fast");
  if (!syntax.parse(invocation)) return std::nullopt;

  std::vector<std::string>& command = arguments.program_arguments;
  if (command.empty()) throw UsageError("say what to run, as in `cordon exec -- COMMAND`");
  if (arguments.run.filter.needs_past()) throw UsageError("status: needs the history, which exec does not keep");
  arguments.paths = {path_of_command(command.front())};
  command.erase(command.begin());
  arguments.reports.has_console = false;
  return arguments;
}

// To follow the cases of some frameworks, cordon replaces their reporter, and so changes what they print.
bool asks_for_cases(const Arguments& arguments) {
  return arguments.has_filter || arguments.policy.sets<&Policy::isolation>() || !arguments.reports.files.empty();
}

// The caller's variables were set for this test, so they are its own, as those of a CTest entry's properties are.
std::vector<std::string> variables_of_caller(bool needs_private_folders) {
  Environment caller = Environment::of_this_process();
  std::vector<std::string> absent;
  for (const char* const name : {"TMPDIR", "TEST_TMPDIR"}) {
    if (needs_private_folders) {
      caller.apply(name);
    } else if (!caller.get(name)) {
      absent.emplace_back(name);
    }
  }
  append(absent, caller.entries());
  return absent;
}

bool are_output_streams_one() {
  struct stat out {};
  struct stat err {};
  return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
         out.st_ino == err.st_ino;
}

void run_as_caller_would(const Arguments& arguments, Entry& entry, RunOptions& options) {
  if (entry.suite.starts_with("../")) entry.suite = entry.name;
  entry.rules.runs_as_one_case_if_unlisted = true;
  entry.policy.isolation = Isolation::program;
  entry.policy.restarts_after_crash = true;
  entry.policy.timeout = {};
  entry.policy.grace = grace_under_runner;

  Program& program = entry.program;
  program.keep_arguments = true;
  program.keep_output = !asks_for_cases(arguments);
  if (!program.clean_environment) {
    const auto variables = variables_of_caller(options.slots > 1 || entry.overall_policy().sandbox != SandboxMode::off);
    program.environment.insert(program.environment.begin(), variables.begin(), variables.end());
  }

  // This copy stays open across an exec, so each executor inherits it.
  const int input = checked("copying standard input", [] { return dup(STDIN_FILENO); });
  options.executor_arguments = {std::to_string(input), are_output_streams_one() ? "merged" : "apart"};
  options.live = true;
  options.ignores_second_sigterm = true;
}

int execute(const Arguments& arguments) {
  const std::vector<std::string> xml_files = xml_files_wanted(arguments.program_arguments);
  const auto adjust = [&](Preparation& tests) {
    run_as_caller_would(arguments, tests.entries.front(), tests.options);
    if (!xml_files.empty()) tests.options.output_use = OutputUse::all_at_end;
    keep_bazel_contract(tests.entries.front(), tests.options);
    return true;
  };
  std::size_t processes = 0;
  const RunResult run = *run_cases(arguments, adjust, make_pass_through(arguments.reports.verbose, processes));
  for (const std::string& file : xml_files) complete_xml_report(file, run, processes);
  return end_as(run);
}

}  // namespace

int exec_verb(const Invocation& invocation) {
  const std::optional<Arguments> arguments = parse_exec_arguments(invocation);
  if (!arguments) return 0;
  try {
    return execute(*arguments);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    // With a usual status, this would pass for the failure that the runner may expect of the test.
    print_err("cordon: {}\n", printable_block(error.what()));
    return end_with_hard_error();
  }
}

}  // namespace cordon
