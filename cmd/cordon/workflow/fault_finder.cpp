#include "workflow/fault_finder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/signals.hpp"
#include "base/usage_error.hpp"
#include "generate/config_text.hpp"
#include "isolation/scratch.hpp"
#include "protocol/frameworks.hpp"
#include "run/runner.hpp"
#include "sources/programs.hpp"
#include "verdict/signature.hpp"
#include "workflow/debugger.hpp"
#include "workflow/preparation.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

constexpr int most_tries = 3;

// Runs it through a cordon.toml, so that the check uses the same configuration that the user gets.
RunResult run_entry(const Reproduction& reproduction, bool only_lists, Arguments arguments = {.jobs = 1}) {
  const TemporaryFolder folder;
  const std::array config{
      GeneratedFile{folder.path() / "cordon.toml",
                    program_table(reproduction.suite, reproduction.program, {}, reproduction.timeout)}};
  write_generated_files(config, false);
  arguments.paths = {config.front().path};
  if (!reproduction.filter.empty()) arguments.run.filter = Filter(reproduction.filter);
  arguments.run.output_use = OutputUse::all_at_end;  // a diagnosis reads it
  Preparation preparation = prepare(arguments);
  if (only_lists) return list_entries(std::move(preparation.entries), preparation.options).result;
  RunResult result = run_entries(std::move(preparation.entries), preparation.options, {}).result;
  if (result.signal != 0) throw Interrupted(result.signal);
  return result;
}

std::vector<Attempt> faults_of(const Reproduction& reproduction) {
  const RunResult result = run_entry(reproduction, false);
  std::vector<Attempt> faults;
  for (const SuiteResult& suite : result.suites) {
    for (const CaseResult& one : suite.cases) {
      if (one.status() == Status::failed || one.status() == Status::unresolved) faults.push_back(one.attempt());
    }
  }
  return faults;
}

// How many cases the entry has; zero if its adapter refuses the arguments.
std::size_t cases_in(const Reproduction& reproduction) {
  try {
    return run_entry(reproduction, true).counts()[Status::not_run];
  } catch (const UsageError&) {
    return 0;
  }
}

}  // namespace

std::map<std::string, Attempt> attempts_of_cases(const Program& program, Duration timeout) {
  Arguments arguments;
  arguments.policy.edit<&Policy::isolation>() = Isolation::per_case;
  const RunResult result = run_entry({.suite = "test", .program = program, .timeout = timeout}, false, arguments);
  std::map<std::string, Attempt> attempts;
  for (const SuiteResult& suite : result.suites) {
    for (const CaseResult& one : suite.cases) attempts.emplace(one.name, one.attempt());
  }
  return attempts;
}

void FaultFinder::take_command(const std::vector<std::string>& words) {
  const fs::path here = fs::current_path();
  const Entry entry = entry_for_program(Environment::of_this_process().find_program(words.front(), here), here);
  reproduction_.suite = reproduction_.name = entry.name;
  reproduction_.timeout = Policy().timeout;
  reproduction_.program = {.path = entry.program.path,
                           .arguments = {words.begin() + 1, words.end()},
                           .directory = here,
                           .framework = plain_framework};
  CommandLine line{words};
  line.words.front() = entry.program.path;
  describe_for_shell(line);
}

void FaultFinder::take_case(const FoundCase& found, const std::string& bucket) {
  reproduction_.suite = found.key.suite;
  reproduction_.name = found.key.name;
  if (found.fault() != nullptr) {
    const Attempt* const in_bucket = found.result->attempt_in(bucket);
    fault_ = in_bucket != nullptr ? *in_bucket : *found.fault();
    if (const Bucket* const stored = find_bucket(found.buckets, fault_->bucket)) reproduction_.bucket = *stored;
  }
  CommandLine line;
  std::string own_name;
  visit_case(found, WithFixtures::no, [&](const ReadyCase& ready) {
    line = command_line_of(ready);
    take_program(ready);
    if (ready.results.recognised.result != Recognised::Result::listed) return;
    const CaseRecord& one = ready.results.cases[ready.index];
    own_name = ready.entry.names_its_case ? one.id().name : one.result.name;
  });
  describe_for_shell(line);
  if (!own_name.empty()) select_case(line, own_name);
}

void FaultFinder::limit_time(Duration timeout) { reproduction_.timeout = timeout; }

bool FaultFinder::has_fault() {
  if (fault_) return true;
  const std::vector<Attempt> faults = faults_of(reproduction_);
  if (!faults.empty()) take_fault(faults.front());
  return fault_.has_value();
}

bool FaultFinder::check() {
  for (int tries = 1; tries <= most_tries; ++tries) {
    for (Attempt& again : faults_of(reproduction_)) {
      if (!is_same_fault(again)) continue;
      take_fault(std::move(again));  // its stack belongs to the build ids
      remark(fmt::format("Checked: the same {} came back, on try {}.", reproduction_.bucket ? "bucket" : "verdict",
                         tries));
      return true;
    }
  }
  remark(fmt::format("Not reproduced: the fault did not come back in {} tries. The build may have changed since.",
                     most_tries));
  if (fault_->verdict.cause == Cause::order_dependent) remark("It needs earlier cases; cordon bisect finds them.");
  return false;
}

Reproduction FaultFinder::finish() && {
  reproduction_.attempt = std::move(*fault_);
  secrets_.mask(reproduction_.attempt.verdict.message);
  return std::move(reproduction_);
}

void FaultFinder::remark(std::string text) { reproduction_.remarks.push_back(std::move(text)); }

// Uses the original suite and case names, since a signature may contain them.
std::optional<Bucket> FaultFinder::bucket_of(const Attempt& attempt) const {
  const auto signature = signature_of(attempt, reproduction_.suite, reproduction_.name);
  return signature ? std::optional(signature->bucket()) : std::nullopt;
}

void FaultFinder::take_fault(Attempt attempt) {
  reproduction_.bucket = bucket_of(attempt);
  fault_ = std::move(attempt);
}

// An attempt that did not count towards its verdict was stored without a bucket.
bool FaultFinder::is_same_fault(const Attempt& again) const {
  const std::optional<Bucket> bucket = bucket_of(again);
  if (reproduction_.bucket) return bucket && bucket->id == reproduction_.bucket->id;
  return (!bucket || fault_->check != Check::none) && again.verdict.status == fault_->verdict.status &&
         again.verdict.cause == fault_->verdict.cause;
}

void FaultFinder::take_program(const ReadyCase& ready) {
  Program& program = reproduction_.program = ready.request.program;
  Environment environment = Environment::of_this_process();
  environment.apply(program.environment);
  program.path = environment.find_program(program.path, program.directory);
  if (!program.wrapper.empty() && program.wrapper.front().find('/') != std::string::npos)
    program.wrapper.front() = fs::path(program.directory) / program.wrapper.front();
  if (ready.results.recognised.result == Recognised::Result::one_case) program.framework = plain_framework;
  reproduction_.timeout = ready.request.supervision.timeout;
  if (!program.companions.empty())
    remark("The script starts only the first of its commands; cordon.toml has them all.");
  for (const std::string& fixture : ready.entry.fixtures.needs)
    remark(fmt::format("It needs the CTest fixture {}, which this does not set up.", fixture));
}

// Takes the secrets out of both forms first.
void FaultFinder::describe_for_shell(CommandLine& line) {
  Program& program = reproduction_.program;
  for (const std::string& change : program.environment) {
    secrets_.add(change);
    if (Secrets::is_secret(change))
      remark(fmt::format("Left out, as a secret: {}", change.substr(0, change.find('='))));
  }
  for (auto* changes : {&program.environment, &line.environment}) std::erase_if(*changes, Secrets::is_secret);
  for (auto* words : {&program.arguments, &program.wrapper, &program.environment, &program.setup, &program.teardown,
                      &line.words, &line.environment}) {
    for (std::string& word : *words) secrets_.mask(word);
  }
  for (std::vector<std::string>& words : program.companions) {
    for (std::string& word : words) secrets_.mask(word);
  }
  // Of the variables to unset, only the program's own are worth the reader's time.
  Environment elsewhere;
  for (const std::string& change : program.environment) {
    if (change.find('=') == std::string::npos) elsewhere.apply(change + "=set");
  }
  reproduction_.command = debug_command(debugger_from({"none"}), program, line, {}, elsewhere);
}

// By the framework's own arguments if cordon accepts those; else by a filter; else as a plain program.
void FaultFinder::select_case(const CommandLine& line, const std::string& name) {
  Program& program = reproduction_.program;
  const auto path = std::ranges::find(line.words, program.path);
  std::vector<std::string> other(path == line.words.end() ? line.words.begin() + 1 : path + 1, line.words.end());
  program.arguments.swap(other);
  if (cases_in(reproduction_) == 1) return;
  program.arguments.swap(other);
  reproduction_.filter = "name:" + Filter::quoted(name);
  if (cases_in(reproduction_) == 1) return;
  program.arguments.swap(other);
  program.framework = plain_framework;
  reproduction_.filter.clear();
}

}  // namespace cordon
