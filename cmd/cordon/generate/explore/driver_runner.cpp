#include "generate/explore/driver_runner.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "executors/blocking_client.hpp"
#include "executors/reply_collector.hpp"
#include "generate/explore/driver_source.hpp"
#include "isolation/environment.hpp"
#include "isolation/text.hpp"
#include "verdict/judge.hpp"

namespace cordon::exploring {
namespace {

// A fork gets this share of the timeout. What it finds is confirmed with all of it.
constexpr int forks_per_timeout = 10;
constexpr std::uint64_t output_limit = 1 << 20;

// In a fork, a report must be quick and end in a signal that the driver catches.
std::vector<std::string> sanitizer_variables(bool forks, std::uint64_t memory) {
  std::string options =
      fmt::format("halt_on_error=1:detect_leaks=0:allocator_may_return_null=1:max_allocation_size_mb={}", memory >> 20);
  if (forks)
    options +=
        ":abort_on_error=1:symbolize=0:print_stacktrace=0:print_legend=0:malloc_context_size=0:handle_segv=0:handle_"
        "sigbus=0:handle_sigfpe=0:handle_abort=0";
  std::vector<std::string> variables;
  for (const char* const name : {"ASAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"})
    variables.push_back(fmt::format("{}={}:{}", name, Environment::of_this_process().get(name).value_or(""), options));
  return variables;
}

// The driver's call stands for a test's body, so that the bucket is the one that the test will have.
void cut_at_driver(Stack& stack) {
  const auto call =
      std::ranges::find_if(stack.frames, [](const Frame& frame) { return holds(frame.function, call_prefix); });
  if (call == stack.frames.end()) return;
  *call = {.function = "main", .module = call->module};
  stack.frames.erase(call + 1, stack.frames.end());
  std::erase_if(stack.frames, [](const Frame& frame) {
    return file_name(frame.file).starts_with("driver_runtime.") && !holds(frame.function, "__assert_fail");
  });
}

}  // namespace

DriverRunner::DriverRunner(const Api& api, const Settings& settings, std::filesystem::path program)
    : api_(api), settings_(settings), program_(std::move(program)), batches_(settings.run.slots) {
  while (executors_.size() < settings.run.slots)
    executors_.push_back(std::make_unique<BlockingClient>(settings.run.executor));
}

// Each restores the signal mask that it found.
DriverRunner::~DriverRunner() {
  while (!executors_.empty()) executors_.pop_back();
}

// A sandbox may keep showing a file's old contents, so no name is used twice.
std::filesystem::path DriverRunner::batch_file(std::size_t slot) const {
  return program_.parent_path() / fmt::format("batch-{}-{}", slot, batches_[slot]);
}

void DriverRunner::start(std::size_t slot, std::span<const Sequence> sequences, BatchRules rules) {
  const Policy& policy = settings_.policy;
  rules.sequence_time = policy.timeout / forks_per_timeout;
  if (rules.memory == 0) rules.memory = policy.limits.memory;
  if (rules.batch_time == Duration::zero()) rules.batch_time = 30 * policy.timeout;
  ++batches_[slot];
  const std::array file{GeneratedFile{batch_file(slot), encode_batch(api_, sequences, rules)}};
  write_generated_files(file, false);

  Run run{{.path = program_,
           .arguments = {file[0].path},
           .environment = sanitizer_variables(rules.forks, rules.memory),
           .framework = plain_framework},
          plain_framework};
  run.cases = {{.name = "sequences"}};
  run.whole_program = true;
  run.fastest = {Route::exec, "it forks by itself"};
  run.supervision = {
      .timeout = rules.batch_time + (rules.forks ? std::chrono::seconds(30) + policy.timeout : Duration()),
      .tracing = rules.forks ? Tracing::late : Tracing::from_start,
      .output_limit = output_limit,
      .limits = policy.limits,
      .sandbox = sandbox_of(policy, settings_.run)};
  // The driver makes allocations fail at the limit. This is for what gets past that.
  run.supervision.limits.memory *= 2;
  run.supervision.limits.cgroup = settings_.run.cgroup;
  executors_[slot]->send(run);
}

Attempt DriverRunner::await_attempt(std::size_t slot) {
  JobReply reply(1);
  BlockingClient& executor = *executors_[slot];
  for (Report report = executor.receive(); !std::holds_alternative<Answered>(report); report = executor.receive())
    collect_report(reply, std::move(report));
  std::filesystem::remove(batch_file(slot));
  return judge(std::move(reply.facts), settings_.policy).attempts.front().value_or(Attempt());
}

std::vector<Trial> DriverRunner::finish(std::size_t slot) {
  const Attempt attempt = await_attempt(slot);
  std::vector<Trial> trials = decode_trials(attempt.out.read());
  if (trials.empty() && attempt.verdict.cause != Cause::limit && batches_[slot] == 1) {
    throw UsageError(fmt::format("the driver does not start: {}\n{}", attempt.verdict.message,
                                 printable_block(trimmed(attempt.err.read()))));
  }
  std::erase_if(trials, [&](const Trial& trial) { return trial.operation >= api_.operations.size(); });
  return trials;
}

std::vector<Trial> DriverRunner::run_until(std::span<const Sequence> sequences, const Trial& fault) {
  start(0, sequences, {.stops_at = &fault});
  return finish(0);
}

Attempt DriverRunner::run_alone(const Example& example) {
  // A sanitizer may take long to write its report, which must not look like a hang.
  const Duration timeout =
      settings_.policy.timeout + std::chrono::seconds(example.trial.end == Trial::End::hang ? 0 : 30);
  // A loop that allocates without end must not be ended by a failed allocation.
  const std::uint64_t memory = settings_.policy.limits.memory * (example.trial.end == Trial::End::hang ? 16 : 1);
  start(0, {&example.sequence, 1}, {.forks = false, .batch_time = timeout, .memory = memory});
  Attempt attempt = await_attempt(0);
  for (Stack& stack : attempt.stacks) cut_at_driver(stack);
  return attempt;
}

}  // namespace cordon::exploring
