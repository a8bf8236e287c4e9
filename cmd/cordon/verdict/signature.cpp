#include "verdict/signature.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/crc.hpp>
#include <cctype>
#include <map>
#include <set>

#include "protocol/frames.hpp"
#include "verdict/diagnosis.hpp"

namespace cordon {
namespace {

using Shape = Diagnosis::Shape;

constexpr std::size_t deepest_helper = 6;
constexpr std::uint64_t fewest_recursive_calls = 3;
// Within one turn of a recursion, a function may occur up to this many times as often as another.
constexpr std::uint64_t longest_cycle = 64;

// A frame that is not in a test framework, the runtime or a sanitizer.
struct Call {
  const Frame* frame;
  std::string name;   // empty in stripped code
  std::string label;  // for the signature: the name, or a substitute such as module+offset
  std::uint64_t times = 1;
};

struct Thread {
  std::string entered;  // the names of the runtime's functions above the first call, each between spaces
  bool is_in_runtime = false;
  std::vector<Call> calls;
};

std::string label_of(const Frame& frame, const std::string& name, std::string_view case_name) {
  const std::string module = frame.module.substr(frame.module.rfind('/') + 1);
  if (name.empty()) return fmt::format("{}+{:#x}", module, frame.offset);
  if (is_numbered_test(name)) return std::string(case_name);
  const bool is_in_every_program = is_entry_point(name) && !contains_any(name, {"::TestBody", "::test_method"});
  return is_in_every_program ? fmt::format("{} of {}", name, module) : name;
}

Thread thread_of(const Stack& stack, std::string_view case_name) {
  const std::vector<Frame>& frames = stack.frames;
  std::vector<std::uint64_t> times(frames.size(), 1);
  for (std::size_t last = 0; last < frames.size(); ++last) {
    const std::size_t cycle = std::min<std::size_t>(frames[last].cycle, last + 1);
    for (std::size_t back = 0; back < cycle; ++back) times[last - back] = frames[last].repeats;
  }
  const std::vector<bool> scaffolding = scaffolding_frames(frames);
  Thread thread{" "};
  for (std::size_t index = 0; index < frames.size(); ++index) {
    const Frame& frame = frames[index];
    std::string name = plain_name(frame.function);
    // A jump to an invalid address leaves a frame with nothing but an address.
    if (name.empty() && frame.module.empty()) continue;
    if (!scaffolding[index]) {
      std::string label = label_of(frame, name, case_name);
      thread.calls.push_back({&frame, std::move(name), std::move(label), times[index]});
    } else if (thread.calls.empty()) {
      thread.entered += name + ' ';
      thread.is_in_runtime = true;
    }
  }
  return thread;
}

// The words of the last component: "log::LogMessageFatal::~LogMessageFatal" gives log, message and fatal.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  unsigned char previous = 0;
  for (const char byte : name.substr(name.rfind(':') + 1)) {
    const auto letter = static_cast<unsigned char>(byte);
    if (std::isalpha(letter) != 0) {
      if (std::isalpha(previous) == 0 || (std::isupper(letter) != 0 && std::islower(previous) != 0))
        words.emplace_back();
      words.back() += static_cast<char>(std::tolower(letter));
    }
    previous = letter;
  }
  return words;
}

bool is_checking_word(std::string_view word) {
  return is_any(word, {"abort",     "assert",  "assertion",     "assume",       "bail",   "check",    "dcheck",
                       "die",       "enforce", "ensure",        "ensures",      "error",  "exit",     "expect",
                       "expects",   "fail",    "failed",        "failure",      "fatal",  "insist",   "invariant",
                       "must",      "panic",   "postcondition", "precondition", "quit",   "raise",    "require",
                       "terminate", "throw",   "trap",          "unreachable",  "verify", "violation"});
}

bool is_serving_word(std::string_view word) {
  return is_any(word, {"acquire", "alloc",  "allocate", "append",  "at",       "back",   "begin", "calloc", "copy",
                       "data",    "deref",  "dup",      "empty",   "end",      "front",  "get",   "guard",  "length",
                       "lock",    "malloc", "memcpy",   "realloc", "size",     "sleep",  "str",   "strdup", "top",
                       "value",   "wait",   "xcalloc",  "xmalloc", "xrealloc", "xstrdup"});
}

bool is_filler(std::string_view word) {
  return word.size() == 1 ||
         is_any(word,
                {"always", "bytes", "checked", "condition", "do",   "eq",      "false", "for",  "handle", "handler",
                 "helper", "if",    "impl",    "internal",  "log",  "message", "ms",    "msg",  "mutex",  "my",
                 "of",     "on",    "or",      "report",    "safe", "scoped",  "that",  "true", "unless", "with"});
}

// Whether the name has only key words and fillers, like "assert_true" but unlike "assert_sorted".
bool is_generic(const Call& call, bool (*is_key_word)(std::string_view)) {
  const std::vector<std::string> words = words_of(call.name);
  return std::ranges::any_of(words, is_key_word) &&
         std::ranges::all_of(words, [&](const auto& word) { return is_key_word(word) || is_filler(word); });
}

bool takes_first(const Call& call, std::string_view type) {
  const std::string& function = call.frame->function;
  const std::size_t opening = function.rfind('(');
  return opening != std::string::npos && function.compare(opening + 1, type.size(), type) == 0 &&
         function.find_first_of(",)", opening) == opening + 1 + type.size();
}

// A helper such as `check(bool)` or `die(const char*)`: only its caller knows what is wrong.
bool is_told_what_failed(const Call& call) {
  return is_generic(call, is_checking_word) && (takes_first(call, "bool") || takes_first(call, "char const*"));
}

bool checks_for_caller(const Call& call) {
  return std::ranges::any_of(words_of(call.name), is_checking_word) || takes_first(call, "bool");
}

// An accessor, an allocator or a lock fails because of the arguments that its caller gives it.
bool serves_caller(const Call& call) {
  return is_generic(call, is_serving_word) || call.name.ends_with("operator[]") || call.name.ends_with("operator*") ||
         call.name.ends_with("operator->") || contains_any(call.name, {"operator new"});
}

// How many of the innermost calls surely belong to the signature.
std::size_t fewest_calls(const Thread& thread, const Diagnosis& diagnosis) {
  const std::vector<Call>& calls = thread.calls;
  if (diagnosis.shape != Shape::failed_check && diagnosis.shape != Shape::gave_up) return 1;
  // In stripped code, helpers cannot be recognised, and neither can a statically linked `abort`.
  if (calls.front().name.empty()) return thread.is_in_runtime ? 2 : deepest_helper + 2;
  if (diagnosis.checks_a_flag) return 2;
  // A logging library reaches abort through functions of any name.
  std::size_t fewest = 1;
  for (std::size_t index = 0; index < std::min(calls.size(), deepest_helper); ++index) {
    if (diagnosis.shape == Shape::gave_up && is_generic(calls[index], is_checking_word)) fewest = index + 1;
  }
  return fewest;
}

// The innermost call, then its callers for as long as each is only a helper of the next. Outer calls are left out.
std::vector<std::string> blamed(const Thread& thread, const Diagnosis& diagnosis) {
  const std::vector<Call>& calls = thread.calls;
  if (calls.empty()) return {};
  const auto is_own = [](const Call& call) { return !is_installed(*call.frame); };
  std::vector<std::string> labels{calls.front().label};
  std::size_t last = 0;
  if (const auto own = std::find_if(calls.begin(), calls.end(), is_own); own != calls.end() && own != calls.begin()) {
    if (is_entry_point(own->name) && diagnosis.shape == Shape::accident) return labels;
    labels.push_back(own->label);
    last = static_cast<std::size_t>(own - calls.begin());
  }
  const bool was_meant = diagnosis.shape == Shape::failed_check || diagnosis.shape == Shape::gave_up;
  const std::size_t fewest = fewest_calls(thread, diagnosis);
  for (; last + 1 < calls.size(); ++last) {
    const Call& call = calls[last];
    const Call& caller = calls[last + 1];
    const bool must_go_on = last + 1 < fewest || (was_meant && is_told_what_failed(call));
    const bool may_go_on = serves_caller(call) || (was_meant && checks_for_caller(call));
    if (is_entry_point(call.name) || !(must_go_on || (may_go_on && !is_entry_point(caller.name)))) break;
    // Once it is inlined, an accessor's one instruction may be counted as its caller's.
    if (serves_caller(call)) labels.pop_back();
    if (labels.empty() || caller.label != labels.back()) labels.push_back(caller.label);
  }
  return labels;
}

// The functions of the recursion, in an order that does not depend on where it was cut.
std::vector<std::string> recursing(const Thread& thread) {
  std::map<std::string, std::uint64_t> times;
  std::uint64_t most = 0;
  for (const Call& call : thread.calls) most = std::max(most, times[call.label] += call.times);
  std::vector<std::string> labels;
  for (const auto& [label, count] : times) {
    if (count >= std::max(fewest_recursive_calls, most / longest_cycle)) labels.push_back(label);
  }
  return labels;
}

enum class Wait : std::uint8_t { none, lock, other_thread, time_or_input };

Wait wait_of(const Thread& thread) {
  const std::string& entered = thread.entered;
  if (contains_any(entered, {"timed",     "clockwait", "clocklock", "_until",   "sleep",       "pause ",  "poll",
                             "select ",   "epoll_",    "read ",     "write ",   " recv",       " send",   " accept",
                             " connect ", " wait4 ",   " waitpid ", " waitid ", "sigsuspend ", "sigwait", " open"}))
    return Wait::time_or_input;
  if (contains_any(entered, {"mutex_lock ", "rwlock_rdlock ", "rwlock_wrlock ", "lll_lock_wait", "spin_lock "}))
    return Wait::lock;
  if (contains_any(entered,
                   {"cond_wait ", "::join ", "pthread_join ", "sem_wait", "barrier_wait ", "futex", "::wait "}))
    return Wait::other_thread;
  // libc's waits end in functions that only its debug file names; those of pthread_join and sem_wait show no others.
  const bool is_nameless = entered.size() > 2 && entered.find_first_not_of(' ') == std::string::npos;
  return is_nameless ? Wait::other_thread : Wait::none;
}

// A running thread may be stopped anywhere in its loop, so this names the function that the test body called.
std::vector<std::string> sampled(const Thread& thread, const Diagnosis& diagnosis) {
  const std::vector<Call>& calls = thread.calls;
  if (std::all_of(calls.begin(), calls.end(), [](const Call& call) { return is_installed(*call.frame); })) return {};
  if (wait_of(thread) != Wait::none || contains_any(thread.entered, {" raise ", " kill "}))
    return blamed(thread, diagnosis);
  const auto entry = std::ranges::find_if(calls, is_entry_point, &Call::name);
  return {(entry == calls.begin() ? entry : std::prev(entry))->label};
}

// Blames the last function of a chain of calls.
Signature of_chain(const Diagnosis& diagnosis, std::vector<std::string> labels) {
  std::string place = labels.empty() ? "" : labels.back();
  return {diagnosis.text, std::move(labels), std::move(place)};
}

// Blames all these functions equally.
template <typename Labels>
Signature of_set(std::string diagnosis, const Labels& labels) {
  return {std::move(diagnosis), {labels.begin(), labels.end()}, fmt::format("{}", fmt::join(labels, ", "))};
}

Signature on_hang(const Attempt& attempt, const Diagnosis& diagnosis, std::string_view case_name) {
  std::vector<Thread> threads;
  std::map<Wait, std::size_t> count;
  std::set<std::string> locking;
  std::size_t own_threads = 0;
  for (const Stack& stack : attempt.stacks) {
    const Thread& thread = threads.emplace_back(thread_of(stack, case_name));
    if (stack.in_other_process) continue;
    ++own_threads;
    ++count[wait_of(thread)];
    if (wait_of(thread) == Wait::lock && !thread.calls.empty()) locking.insert(blamed(thread, diagnosis).back());
  }
  // If a thread is sleeping, it is a deadlock only when two different functions wait for locks.
  const bool is_deadlock = count[Wait::none] == 0 && (count[Wait::time_or_input] == 0 || locking.size() > 1);
  if (is_deadlock && !locking.empty()) return of_set("deadlock, waiting for locks", locking);
  // A thread that waits for another is not the one to blame, and neither is a shell that waits for its child.
  for (const Wait wait : {Wait::none, Wait::lock, Wait::time_or_input, Wait::other_thread}) {
    for (const Thread& thread : threads) {
      const bool is_first_stuck = &thread == threads.data() && wait_of(thread) == Wait::time_or_input;
      if (wait_of(thread) != wait && !is_first_stuck) continue;
      Signature signature = of_chain(diagnosis, sampled(thread, diagnosis));
      if (signature.parts.empty()) continue;
      if (is_deadlock && own_threads == threads.size()) signature.diagnosis = "deadlock, with every thread waiting";
      return signature;
    }
  }
  return {diagnosis.text};
}

Signature on_stacks(const Attempt& attempt, const Diagnosis& diagnosis, std::string_view case_name) {
  if (attempt.stacks.empty()) return {diagnosis.text};
  if (diagnosis.shape == Shape::hang) return on_hang(attempt, diagnosis, case_name);
  const Thread thread = thread_of(attempt.stacks.front(), case_name);
  if (diagnosis.shape == Shape::interrupted) return of_chain(diagnosis, sampled(thread, diagnosis));
  if (diagnosis.shape == Shape::overflow) {
    if (const std::vector<std::string> cycle = recursing(thread); !cycle.empty()) return of_set(diagnosis.text, cycle);
  }
  if (diagnosis.shape == Shape::race && attempt.stacks.size() > 1) {
    std::set<std::string> sides;
    for (const Thread& side : {thread, thread_of(attempt.stacks[1], case_name)}) {
      if (!side.calls.empty()) sides.insert(blamed(side, diagnosis).back());
    }
    return of_set(diagnosis.text, sides);
  }
  // All scripts that signal themselves have the same stack.
  if (contains_any(thread.entered, {" kill "})) return of_chain(diagnosis, sampled(thread, diagnosis));
  return of_chain(diagnosis, blamed(thread, diagnosis));
}

}  // namespace

std::string Signature::id() const {
  const std::string text = fmt::format("{}\n{}", diagnosis, fmt::join(parts, "\n"));
  boost::crc_32_type checksum;
  checksum.process_bytes(text.data(), text.size());
  return fmt::format("{:08x}", checksum.checksum());
}

std::optional<Signature> signature_of(const Attempt& attempt, std::string_view suite, std::string_view name) {
  const std::optional<Diagnosis> diagnosis = diagnose(attempt);
  if (!diagnosis) return std::nullopt;
  Signature signature = on_stacks(attempt, *diagnosis, name);
  // Nothing links this fault to any other, so the case gets a bucket of its own.
  if (signature.parts.empty() && (!diagnosis->is_specific || diagnosis->checks_a_flag))
    signature.parts = {std::string(suite), std::string(name)};
  return signature;
}

}  // namespace cordon
