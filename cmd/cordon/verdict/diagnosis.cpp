#include "verdict/diagnosis.hpp"

#include <re2/re2.h>

#include "verdict/frames.hpp"

namespace cordon {
namespace {

using Shape = Diagnosis::Shape;

// Linux maps nothing this low, so such an address is a member or an element of a null pointer.
constexpr std::uint64_t null_reach = 0x10000;
// Deep enough to blame the depth, for a fault that came without its address.
constexpr std::uint64_t overflowing_depth = 5000;
constexpr std::size_t last_words_bytes = 8192;
constexpr std::size_t longest_detail = 200;

const Diagnosis out_of_memory{"out of memory"};
const Diagnosis stack_overflow{"stack overflow", Shape::overflow};

// "over the memory limit of 1 GiB: ..."
Diagnosis on_limit(std::string_view headline) {
  return {std::string(headline.substr(0, headline.find(" of "))), Shape::interrupted};
}

std::span<const Frame> faulting_frames(const Attempt& attempt) {
  return attempt.stacks.empty() ? std::span<const Frame>() : attempt.stacks.front().frames;
}

// The runtime prints them just before it aborts. Where patterns read the output, both streams are in `out`.
std::string last_words(const Attempt& attempt) {
  const std::string& text = attempt.err.empty() ? attempt.out : attempt.err;
  return text.substr(text.size() - std::min(text.size(), last_words_bytes));
}

// Printed text may be left from a death test, so it counts only if the stack does not speak against it.
bool may_have_called(const Attempt& attempt, Phrases functions) {
  const auto frames = faulting_frames(attempt);
  const auto any_named = [&](Phrases names) {
    return std::any_of(frames.begin(), frames.end(),
                       [&](const Frame& frame) { return contains_any(frame.function, names); });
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
  if (!address || *address >= null_reach) return {"invalid memory access"};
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
  return Diagnosis{"failed assert: " + expression.substr(0, longest_detail), Shape::verdict, true, checks_a_flag};
}

std::optional<Diagnosis> on_terminate(const std::string& words) {
  static const RE2 thrown(
      R"((?m)(?:after throwing an instance of '|uncaught exception of type )(.*?)(?:'\r?$|: |\r?$))", RE2::Latin1);
  if (std::string type; find_last(words, thrown, &type)) {
    if (type == "std::bad_alloc") return out_of_memory;
    return Diagnosis{"uncaught exception: " + type.substr(0, longest_detail), Shape::verdict};
  }
  if (contains_any(words, {"ure virtual method called", "ure virtual function called"}))
    return Diagnosis{"call of a pure virtual function"};
  if (contains_any(words, {"terminate called"})) return Diagnosis{"std::terminate", Shape::surrender};
  return std::nullopt;
}

Diagnosis on_abort(const Attempt& attempt) {
  static const RE2 allocator(
      R"((?m)^(?:(?:free|malloc|realloc|munmap_chunk|malloc_consolidate|mremap_chunk)\(\): )"
      R"(|double free or corruption|corrupted (?:size|double-linked)|Fatal glibc error: malloc))",
      RE2::Latin1);
  const std::string words = last_words(attempt);
  if (may_have_called(attempt, {"assert_fail"}) || has_unnamed_libc_caller(attempt)) {
    if (auto diagnosis = on_assert(words)) return *diagnosis;
  }
  if (may_have_called(attempt, {"std::terminate", "__cxa_", "__gxx_personality", "_terminate"})) {
    if (auto diagnosis = on_terminate(words)) return *diagnosis;
  }
  if (contains_any(words, {"*** stack smashing detected ***"})) return {"stack buffer overflow"};
  if (contains_any(words, {"*** buffer overflow detected ***"})) return {"buffer overflow"};
  if (RE2::PartialMatch(words, allocator)) return {"double free or heap corruption"};
  return {"abort", Shape::surrender};
}

std::optional<Diagnosis> on_signal(const Attempt& attempt, const std::string& headline) {
  static const RE2 fault(R"(\b(SIG[A-Z0-9]+|signal \d+)\b(?: at address 0x([0-9a-f]+))?)", RE2::Latin1);
  std::string signal;
  std::string digits;
  if (!RE2::PartialMatch(headline, fault, &signal, &digits)) return std::nullopt;
  if (contains_any(headline, {"(stack overflow)"})) return stack_overflow;
  if (signal == "SIGSEGV") {
    const auto address = digits.empty() ? std::nullopt : std::optional(std::strtoull(digits.c_str(), nullptr, 16));
    return on_access(address, faulting_frames(attempt));
  }
  if (signal == "SIGABRT") return on_abort(attempt);
  if (signal == "SIGFPE") return Diagnosis{"division by zero or arithmetic fault"};
  if (signal == "SIGBUS") return Diagnosis{"bus error"};
  if (signal == "SIGILL" || signal == "SIGTRAP") return Diagnosis{"trap or illegal instruction", Shape::surrender};
  if (signal == "SIGPIPE") return Diagnosis{"write to a closed pipe"};
  if (signal == "SIGSYS") return Diagnosis{"forbidden system call"};
  if (signal == "SIGKILL") return Diagnosis{"killed, perhaps for lack of memory", Shape::interrupted};
  return Diagnosis{"killed by " + signal, Shape::interrupted};
}

// "index 5 out of bounds for type 'int [4]'" gives "index out of bounds".
std::string without_particulars(std::string text) {
  static const RE2 rest(R"((?::| \(| on | at | in | for type| of type).*)", RE2::Latin1);
  static const RE2 value(R"( ?'[^']*'| ?\S*\d\S*)", RE2::Latin1);
  RE2::Replace(&text, rest, "");
  RE2::GlobalReplace(&text, value, "");
  return text.erase(0, text.find_first_not_of(' ')).substr(0, longest_detail);
}

Diagnosis on_sanitizer(const Attempt& attempt, const std::string& headline) {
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
  if (finding.starts_with("FPE")) return *on_signal(attempt, "SIGFPE");
  if (finding.starts_with("stack-overflow")) return stack_overflow;
  if (contains_any(finding, {"out of memory", "out-of-memory", "allocation-size-too-big", "requested allocation size"}))
    return out_of_memory;
  std::string text = without_particulars(finding);
  const bool has_two_sides = starts_with_any(text, {"data race", "lock-order-inversion"});
  return {text.empty() ? "sanitizer report" : std::move(text), has_two_sides ? Shape::race : Shape::accident};
}

Diagnosis on_exception(const Attempt& attempt) {
  constexpr std::string_view ending = " thrown";
  const std::string& title = attempt.stacks.front().title;
  if (!title.ends_with(ending)) return {"unexpected exception", Shape::verdict};
  const std::string type = title.substr(0, std::min(title.size() - ending.size(), longest_detail));
  return type == "std::bad_alloc" ? out_of_memory : Diagnosis{"unexpected exception: " + type, Shape::verdict};
}

const Diagnosis hang{"hang", Shape::hang};
const Diagnosis early_exit{"exit before the end", Shape::surrender};

// These causes wrap another one, of which only the words and the stacks remain.
std::optional<Diagnosis> on_wrapped(const Attempt& attempt, const std::string& headline) {
  if (attempt.stacks.empty()) return std::nullopt;
  if (contains_any(headline, {"Sanitizer: "})) return on_sanitizer(attempt, headline);
  if (headline.starts_with("over the ")) return on_limit(headline);
  if (contains_any(headline, {"still running after "})) return hang;
  if (contains_any(headline, {"exited with status ", "exit was called "})) return early_exit;
  if (auto diagnosis = on_signal(attempt, headline)) return diagnosis;
  return attempt.verdict.cause == Cause::order_dependent ? std::optional(on_exception(attempt)) : std::nullopt;
}

}  // namespace

std::optional<Diagnosis> diagnose(const Attempt& attempt) {
  const Verdict& verdict = attempt.verdict;
  if (verdict.status != Status::failed && verdict.status != Status::unresolved) return std::nullopt;
  const std::size_t start = verdict.cause == Cause::order_dependent ? verdict.message.find('\n') + 1 : 0;
  const std::string headline = verdict.message.substr(start, verdict.message.find('\n', start) - start);
  switch (verdict.cause) {
    case Cause::crash: return on_signal(attempt, headline).value_or(Diagnosis{"crash"});
    case Cause::sanitizer: return on_sanitizer(attempt, headline);
    case Cause::limit: return on_limit(headline);
    case Cause::timeout: return hang;
    case Cause::no_done:
      return contains_any(headline, {" without done: SIG"}) ? on_signal(attempt, headline) : early_exit;
    case Cause::exception: return attempt.stacks.empty() ? std::nullopt : std::optional(on_exception(attempt));
    case Cause::listing:
    case Cause::order_dependent: return on_wrapped(attempt, headline);
    default: return std::nullopt;
  }
}

}  // namespace cordon
