#include "verdict/process_verdict.hpp"

#include <fmt/format.h>

namespace cordon {
namespace {

constexpr const char* deadlock_text = "ended early, because of a deadlock that nothing could release";

std::string crash_text(const ProcessEnded& end, std::string_view err) {
  const std::size_t place = err.rfind("terminate called ");
  if (!end.was_aborted() || place == std::string::npos) return end.detail;
  constexpr std::size_t longest_reason = 2000;
  const std::string_view reason = err.substr(place, longest_reason);
  return fmt::format("{} from std::terminate\n{}", end.detail, reason.substr(0, reason.find_last_not_of('\n') + 1));
}

std::string timeout_text(const Policy& policy) {
  const auto seconds = [](Duration time) { return fmt::format("{:g} s", std::chrono::duration<double>(time).count()); };
  std::string text = "still running after " + seconds(policy.timeout);
  if (policy.after_match.patterns.empty()) return text;
  return fmt::format("{}, or {} after its output matched", text, seconds(policy.after_match.timeout));
}

std::string detail_or(const ProcessEnded& end, const char* fallback) {
  return end.detail.empty() ? fallback : end.detail;
}

}  // namespace

std::optional<Verdict> verdict_on_abnormal_end(const ProcessEnded& end, std::string_view err, const Policy& policy) {
  const auto unresolved = [&](Cause cause, std::string message, const std::optional<Fault>& fault = {}) {
    return Verdict{Status::unresolved, cause, end.stage, std::move(message), fault.value_or(end.fault)};
  };
  const bool early = end.progress == Progress::before_done;
  const Fault exit = Fault::of_exit(end.exit_status);
  if (early && end.exit_entered && (end.ending == Ending::crashed || end.ending == Ending::timed_out)) {
    const bool crashed = end.ending == Ending::crashed;
    return unresolved(Cause::no_done,
                      "exit was called before the tests were done, and then came " + (crashed ? end.detail : "a hang"),
                      crashed && end.fault.kind == Fault::Kind::sanitizer ? end.fault : exit);
  }
  if (end.sanitizer == SanitizerStop::while_running) {
    return unresolved(Cause::sanitizer, detail_or(end, "a sanitizer stopped the process"));
  }
  switch (end.ending) {
    case Ending::crashed: return unresolved(Cause::crash, crash_text(end, err));
    case Ending::timed_out:
      return unresolved(
          Cause::timeout,
          (end.is_deadlocked ? deadlock_text : timeout_text(policy)) + (end.detail.empty() ? "" : "\n" + end.detail),
          Fault{Fault::Kind::hang});
    case Ending::deserted: return unresolved(Cause::no_done, end.detail);
    case Ending::over_limit: return unresolved(Cause::limit, end.detail);
    case Ending::dismissed: return std::nullopt;
    case Ending::cancelled: return unresolved(Cause::cancelled, "the run was cancelled while it ran");
    case Ending::not_spawned: return unresolved(Cause::spawn, end.detail);
    case Ending::executor_lost: return unresolved(Cause::executor_lost, end.detail);
    case Ending::garbled: return unresolved(Cause::protocol, detail_or(end, "it overwrote cordon's shared memory"));
    case Ending::exited: break;
  }
  if (!early) return std::nullopt;
  return unresolved(Cause::no_done, describe(exit) + " before the tests were done", exit);
}

Verdict verdict_on_exit(const ProcessEnded& end) {
  if (end.sanitizer == SanitizerStop::at_exit) {
    return {Status::failed, Cause::sanitizer, Stage::unknown, detail_or(end, "a sanitizer reported at exit"),
            end.fault};
  }
  if (end.clean_status) return {Status::passed};
  const Fault exit = Fault::of_exit(end.exit_status);
  return {Status::failed, Cause::exit_code, Stage::unknown,
          describe(exit) + (end.detail.empty() ? "" : ": " + end.detail) +
              (end.progress == Progress::done ? ", though its report shows no failure" : ""),
          exit};
}

}  // namespace cordon
