#include "verdict/diagnosis.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <csignal>

#include "protocol/frames.hpp"
#include "protocol/signal_names.hpp"

namespace cordon {
namespace {

using Shape = Diagnosis::Shape;

// Linux maps nothing this low, so such an address is a member or an element of a null pointer.
constexpr std::uint64_t null_page_end = 0x10000;
// A SIGSEGV without an address counts as a stack overflow if its stack is deeper than this.
constexpr std::uint64_t overflowing_depth = 5000;
constexpr std::size_t output_tail_bytes = 8192;
constexpr std::size_t longest_detail = 200;

const Diagnosis out_of_memory{"out of memory"};
const Diagnosis stack_overflow{"stack overflow", Shape::overflow};
const Diagnosis hang{"hang", Shape::hang};
const Diagnosis early_exit{"exit before the end", Shape::gave_up};

std::optional<Diagnosis> on_limit(const Verdict& verdict) {
  const auto over = [&](std::string_view limit) {
    const std::string command = verdict.is_from_command ? fmt::format("its {} command: ", name_of(verdict.stage)) : "";
    return Diagnosis{fmt::format("{}over the {} limit", command, limit), Shape::interrupted};
  };
  switch (verdict.fault->kind) {
    case Fault::Kind::memory_limit: return over("memory");
    case Fault::Kind::cpu_time_limit: return over("CPU time");
    case Fault::Kind::file_size_limit: return over("file size");
    case Fault::Kind::process_limit: return over("process");
    default: return std::nullopt;
  }
}

std::span<const Frame> faulting_frames(const Attempt& attempt) {
  return attempt.stacks.empty() ? std::span<const Frame>() : attempt.stacks.front().frames;
}

// The runtime prints its reason just before it aborts. Where patterns read the output, both streams are in `out`.
std::string output_tail(const Attempt& attempt) {
  const std::string text = (attempt.err.empty() ? attempt.out : attempt.err).read();
  return text.substr(text.size() - std::min(text.size(), output_tail_bytes));
}

// Printed text may be left over from a death test, so it counts only if the stack does not contradict it.
bool may_have_called(const Attempt& attempt, Phrases functions) {
  const auto frames = faulting_frames(attempt);
  const auto any_named = [&](Phrases names) {
    return std::ranges::any_of(frames, [&](const Frame& frame) { return contains_any(frame.function, names); });
  };
  return any_named(functions) || !any_named({"abort"});
}

// In glibc 2.41, __assert_fail leaves no frame of its own, and what calls `abort` has no symbol.
bool has_unnamed_libc_caller(const Attempt& attempt) {
  const auto frames = faulting_frames(attempt);
  const auto calls_abort = [](const Frame& callee, const Frame& caller) {
    return contains_any(callee.function, {"abort"}) && caller.function.empty() && caller.module == callee.module;
  };
  return std::adjacent_find(frames.begin(), frames.end(), calls_abort) != frames.end();
}

template <typename... Captures>
bool find_last(const std::string& text, const RE2& pattern, Captures*... captures) {
  re2::StringPiece rest(text);
  bool found = false;
  while (RE2::FindAndConsume(&rest, pattern, captures...)) found = true;
  return found;
}

Diagnosis on_access(std::optional<std::uint64_t> address, std::span<const Frame> frames) {
  std::uint64_t depth = 0;
  for (const Frame& frame : frames) depth += 1 + (std::uint64_t{frame.cycle} * frame.repeats) + frame.omitted_after;
  if (!address && depth > overflowing_depth) return stack_overflow;
  if (!address || *address >= null_page_end) return {"invalid memory access"};
  const bool jumped = !frames.empty() && frames.front().module.empty() && frames.front().function.empty();
  return {jumped ? "call through a null pointer" : "null dereference"};
}

std::optional<Diagnosis> on_assert(const std::string& words) {
  // glibc's and libstdc++'s; then musl's.
  static const RE2 gnu(R"((?m)^(?:.*?:\d+: )?(.*)Assertion [`'](.*)' failed\.\r?$)", RE2::Latin1);
  static const RE2 musl(R"((?m)^Assertion failed: (.*) \(.*: \d+\)\r?$)", RE2::Latin1);
  static const RE2 flag(R"(^\(?!*[A-Za-z_]\w*\)?( && .*)?$|^[01]( && .*)?$)", RE2::Latin1);
  std::string function;
  std::string expression;
  if (!find_last(words, gnu, &function, &expression) && !find_last(words, musl, &expression)) return std::nullopt;
  const bool checks_a_flag = RE2::FullMatch(expression, flag) && contains_any(function, {"(bool"});
  return Diagnosis{"failed assert: " + expression.substr(0, longest_detail), Shape::failed_check, true, checks_a_flag};
}

std::optional<Diagnosis> on_terminate(const std::string& words) {
  static const RE2 thrown(
      R"((?m)(?:after throwing an instance of '|uncaught exception of type )(.*?)(?:'\r?$|: |\r?$))", RE2::Latin1);
  if (std::string type; find_last(words, thrown, &type)) {
    if (type == "std::bad_alloc") return out_of_memory;
    return Diagnosis{"uncaught exception: " + type.substr(0, longest_detail), Shape::failed_check};
  }
  if (contains_any(words, {"ure virtual method called", "ure virtual function called"}))
    return Diagnosis{"call of a pure virtual function"};
  if (contains_any(words, {"terminate called"})) return Diagnosis{"std::terminate", Shape::gave_up};
  return std::nullopt;
}

Diagnosis on_abort(const Attempt& attempt) {
  static const RE2 allocator(
      R"((?m)^(?:(?:free|malloc|realloc|munmap_chunk|malloc_consolidate|mremap_chunk)\(\): )"
      R"(|double free or corruption|corrupted (?:size|double-linked)|Fatal glibc error: malloc))",
      RE2::Latin1);
  const std::string words = output_tail(attempt);
  if (may_have_called(attempt, {"assert_fail"}) || has_unnamed_libc_caller(attempt)) {
    if (auto diagnosis = on_assert(words)) return *diagnosis;
  }
  if (may_have_called(attempt, {"std::terminate", "__cxa_", "__gxx_personality", "_terminate"})) {
    if (auto diagnosis = on_terminate(words)) return *diagnosis;
  }
  if (contains_any(words, {"*** stack smashing detected ***"})) return {"stack buffer overflow"};
  if (contains_any(words, {"*** buffer overflow detected ***"})) return {"buffer overflow"};
  if (RE2::PartialMatch(words, allocator)) return {"double free or heap corruption"};
  return {"abort", Shape::gave_up};
}

Diagnosis on_signal(const Attempt& attempt, const Fault& fault) {
  if (fault.overflows_stack) return stack_overflow;
  switch (fault.signal) {
    case SIGSEGV:
      return on_access(fault.has_address ? std::optional(fault.address) : std::nullopt, faulting_frames(attempt));
    case SIGABRT: return on_abort(attempt);
    case SIGFPE: return {"division by zero or arithmetic fault"};
    case SIGBUS: return {"bus error"};
    case SIGILL:
    case SIGTRAP: return {"trap or illegal instruction", Shape::gave_up};
    case SIGPIPE: return {"write to a closed pipe"};
    case SIGSYS: return {"forbidden system call"};
    case SIGKILL: return {"killed, perhaps for lack of memory", Shape::interrupted};
    default:
      return {"killed by " + (fault.headline.empty() ? signal_name(fault.signal) : fault.headline), Shape::interrupted};
  }
}

// "index 5 out of bounds for type 'int [4]'" gives "index out of bounds".
std::string without_particulars(std::string text) {
  static const RE2 rest(R"((?::| \(| on | at | in | for type| of type).*)", RE2::Latin1);
  static const RE2 value(R"( ?'[^']*'| ?\S*\d\S*)", RE2::Latin1);
  RE2::Replace(&text, rest, "");
  RE2::GlobalReplace(&text, value, "");
  return text.erase(0, text.find_first_not_of(' ')).substr(0, longest_detail);
}

Diagnosis on_sanitizer(const Attempt& attempt) {
  const std::string& headline = attempt.verdict.fault->headline;
  static const RE2 report(R"((?:\w+Sanitizer: )(?:runtime error: )?(.*))", RE2::Latin1);
  static const RE2 wild(R"(unknown address (?:0x([0-9a-f]+))?)", RE2::Latin1);
  std::string finding;
  if (!RE2::PartialMatch(headline, report, &finding)) return {"sanitizer report"};
  if (contains_any(headline, {"LeakSanitizer: ", " leaked in "})) return {"memory leak"};
  if (std::uint64_t address = 0; finding.starts_with("SEGV")) {
    const bool known = RE2::PartialMatch(finding, wild, RE2::Hex(&address));
    return on_access(known ? std::optional(address) : std::nullopt, faulting_frames(attempt));
  }
  if (finding.starts_with("ABRT")) return on_abort(attempt);
  if (finding.starts_with("FPE")) return on_signal(attempt, Fault::of_signal(SIGFPE));
  if (finding.starts_with("stack-overflow")) return stack_overflow;
  if (contains_any(finding, {"out of memory", "out-of-memory", "allocation-size-too-big", "requested allocation size"}))
    return out_of_memory;
  std::string text = without_particulars(finding);
  const bool has_two_sides = starts_with_any(text, {"data race", "lock-order-inversion"});
  return {text.empty() ? "sanitizer report" : std::move(text), has_two_sides ? Shape::race : Shape::accident};
}

std::optional<Diagnosis> on_exception(const Attempt& attempt) {
  if (attempt.stacks.empty()) return std::nullopt;
  const std::string type = attempt.stacks.front().thrown_type.substr(0, longest_detail);
  if (type == "std::bad_alloc") return out_of_memory;
  return Diagnosis{type.empty() ? "unexpected exception" : "unexpected exception: " + type, Shape::failed_check};
}

// For the causes that replace another one; see Verdict::restated.
std::optional<Diagnosis> on_restated(const Attempt& attempt) {
  const Verdict& verdict = attempt.verdict;
  if (attempt.stacks.empty()) return std::nullopt;
  switch (verdict.fault->kind) {
    case Fault::Kind::none: return verdict.cause == Cause::order_dependent ? on_exception(attempt) : std::nullopt;
    case Fault::Kind::signal: return on_signal(attempt, *verdict.fault);
    case Fault::Kind::exit: return early_exit;
    case Fault::Kind::hang: return hang;
    case Fault::Kind::sanitizer: return on_sanitizer(attempt);
    default: return on_limit(verdict);
  }
}

}  // namespace

Fault fault_in(const Failure& failure) {
  if (failure.kind == Failure::Kind::sanitizer) return Fault::of_sanitizer(failure.text);
  if (failure.kind != Failure::Kind::crash || failure.fault.kind != Fault::Kind::none) return failure.fault;
  // A harness wrote this text, for `report_child_crash`. It may quote a sanitizer, or the reply to `fault_of_child`.
  static const RE2 signal(R"(\b(SIG[A-Z0-9]+|signal \d+)\b(?: at address 0x([0-9a-f]+))?)", RE2::Latin1);
  const std::string line = failure.text.substr(0, failure.text.find('\n'));
  if (contains_any(line, {"Sanitizer: "})) return Fault::of_sanitizer(line);
  Fault fault{.kind = Fault::Kind::signal, .overflows_stack = contains_any(line, {"(stack overflow)"})};
  std::string digits;
  if (!RE2::PartialMatch(line, signal, &fault.headline, &digits)) return {};
  for (std::uint8_t number = 1; number <= last_named_signal; ++number) {
    if (signal_name(number) == fault.headline) fault.signal = number;
  }
  fault.has_address = !digits.empty();
  fault.address = std::strtoull(digits.c_str(), nullptr, 16);
  return fault;
}

std::optional<Diagnosis> diagnose(const Attempt& attempt) {
  const Verdict& verdict = attempt.verdict;
  const Fault& fault = *verdict.fault;
  if (verdict.status != Status::failed && verdict.status != Status::unresolved) return std::nullopt;
  const bool is_signal = fault.kind == Fault::Kind::signal;
  switch (verdict.cause) {
    case Cause::crash: return is_signal ? on_signal(attempt, fault) : Diagnosis{"crash"};
    case Cause::sanitizer: return on_sanitizer(attempt);
    case Cause::limit: return on_limit(verdict);
    case Cause::timeout: return hang;
    case Cause::no_done: return is_signal && fault.signal <= last_named_signal ? on_signal(attempt, fault) : early_exit;
    case Cause::exception: return on_exception(attempt);
    case Cause::listing:
    case Cause::order_dependent: return on_restated(attempt);
    default: return std::nullopt;
  }
}

}  // namespace cordon
