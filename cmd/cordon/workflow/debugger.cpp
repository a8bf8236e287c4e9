#include "workflow/debugger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/append.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "sources/programs.hpp"

namespace cordon {
namespace {

using Words = std::vector<std::string>;
using Kind = Debugger::Kind;

// A report must end in a signal for a debugger to stop at it. LeakSanitizer refuses to work under one.
void add_sanitizer_options(Words& changes, Environment environment) {
  environment.apply(changes);
  for (const auto& [name, ours] : {std::pair{"ASAN_OPTIONS", "abort_on_error=1:detect_leaks=0"},
                                   {"LSAN_OPTIONS", "detect_leaks=0"},
                                   {"MSAN_OPTIONS", "abort_on_error=1"},
                                   {"TSAN_OPTIONS", "abort_on_error=1:halt_on_error=1"},
                                   {"UBSAN_OPTIONS", "abort_on_error=1:halt_on_error=1"}}) {
    const std::string users = environment.get(name).value_or("");
    changes.push_back(fmt::format("{}={}{}{}", name, ours, users.empty() ? "" : ":", users));
  }
}

// `env` with the changes that make a difference, or nothing.
Words env_command(const Words& changes, const Environment& inherited) {
  std::map<std::string, std::string> last;
  for (const std::string& change : changes) last[change.substr(0, change.find('='))] = change;
  Words words;
  for (const auto& [name, change] : last) {
    if (change == inherited.restorer(name)) continue;
    if (change == name) {
      words.insert(words.begin(), {"-u", name});
    } else {
      words.push_back(change);
    }
  }
  if (!words.empty()) words.insert(words.begin(), "env");
  return words;
}

// A library or a Python that is meant for the test would break gdb.
bool would_disturb_gdb(const std::string& change) { return change.starts_with("LD_") || change.starts_with("PYTHON"); }

Words gdb_options(const Words& breakpoints, const Words& env) {
  Words words{"-q"};
  if (!env.empty()) append(words, {"-ex", "set exec-wrapper " + shell_line(env)});
  if (!breakpoints.empty()) append(words, {"-ex", "set breakpoint pending on"});
  for (const std::string& function : breakpoints) append(words, {"-ex", "break -qualified " + function});
  append(words, {"-ex", "run"});
  return words;
}

Words lldb_options(const Words& breakpoints) {
  Words words;
  for (const std::string& function : breakpoints) append(words, {"-o", "breakpoint set --fullname " + function});
  append(words, {"-o", "run"});
  return words;
}

}  // namespace

Debugger debugger_from(Words words) {
  const std::string name(words.empty() ? "" : file_name(words.front()));
  if (name == "none") return {Kind::none, {}};
  if (name == "rr") return {Kind::rr, std::move(words)};
  if (name.find("lldb") != std::string::npos) return {Kind::lldb, std::move(words)};
  if (name.find("gdb") != std::string::npos) return {Kind::gdb, std::move(words)};
  throw UsageError(fmt::format("'{}' is not one of gdb, lldb, rr and none", name));
}

std::string debug_command(const Debugger& debugger, const Program& program, CommandLine line, DebugTarget target,
                          const Environment& inherited, const Words& prelude) {
  Words breakpoints = line.breakpoints;
  const Cause cause = target.cause;
  if (target.process == DebugTarget::Process::own && (cause == Cause::no_done || cause == Cause::exit_code))
    append(breakpoints, {"exit", "_exit"});
  const bool is_sanitized = line.sanitized || cause == Cause::sanitizer;
  if (is_sanitized && debugger.kind != Kind::none) add_sanitizer_options(line.environment, inherited);
  Words for_test_alone;
  if (debugger.kind == Kind::gdb) {
    std::ranges::copy_if(line.environment, std::back_inserter(for_test_alone), would_disturb_gdb);
    std::erase_if(line.environment, would_disturb_gdb);
  }

  Words words = env_command(line.environment, inherited);
  const bool changes_path =
      std::ranges::any_of(words, [](const std::string& word) { return word.starts_with("PATH"); });
  Words own = debugger.words;
  if ((changes_path || !prelude.empty()) && !own.empty()) own.front() = inherited.find_program(own.front(), "/");
  const auto start_with = [&](const Words& options) {
    append(words, prelude);
    words.push_back(own.front());
    append(words, options);
    words.insert(words.end(), own.begin() + 1, own.end());
  };
  if (target.process != DebugTarget::Process::own && (debugger.kind == Kind::gdb || debugger.kind == Kind::lldb)) {
    own.insert(own.begin(), helper_path("cordon-attach"));
    const Words goes_on = debugger.kind == Kind::gdb
                              ? Words{"-q", "-ex", "handle SIGSTOP nostop noprint nopass", "-ex", "continue"}
                              : Words{"-o", "continue"};
    own.insert(own.begin() + 2, goes_on.begin(), goes_on.end());
    start_with({target.process == DebugTarget::Process::first_child ? "exec" : "crash"});
    append(words, {"-p", "--"});
    append(words, env_command(for_test_alone, inherited));
  } else if (debugger.kind == Kind::gdb) {
    start_with(gdb_options(breakpoints, env_command(for_test_alone, inherited)));
    words.emplace_back("--args");
  } else if (debugger.kind == Kind::lldb) {
    start_with(lldb_options(breakpoints));
    words.emplace_back("--");
  } else if (debugger.kind == Kind::rr) {
    start_with({"record"});
  } else {
    append(words, program.wrapper);
  }
  append(words, line.words);
  std::string command = shell_line(words);
  if (debugger.kind == Kind::rr) command = fmt::format("{{ {}; {} replay; }}", command, shell_word(own.front()));

  const auto stage = [&](const Words& stage_words) {
    Words whole = env_command(program.environment, inherited);
    append(whole, stage_words);
    return shell_line(whole);
  };
  if (!program.setup.empty()) command = stage(program.setup) + " && " + command;
  if (!program.teardown.empty()) {
    command = fmt::format("( {}; ended=$?; {}; exit $ended )", command, stage(program.teardown));
  }
  return fmt::format("cd {} && {}", program.directory.empty() ? "\"$(mktemp -d)\"" : shell_word(program.directory),
                     command);
}

std::string core_command(const Debugger& debugger, const std::string& program, const std::string& core) {
  if (debugger.kind != Kind::gdb && debugger.kind != Kind::lldb) throw UsageError("--core needs gdb or lldb");
  Words words = debugger.words;
  if (debugger.kind == Kind::gdb) words.insert(words.begin() + 1, "-q");
  append(words, {program, "--core", core});
  return shell_line(words);
}

}  // namespace cordon
