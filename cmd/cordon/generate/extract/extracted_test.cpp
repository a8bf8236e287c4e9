// The factory behind `cordon extract --test`.
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "generate/code/source_text.hpp"
#include "generate/extract/call_recorder.hpp"
#include "generate/extract/draft_check.hpp"
#include "generate/factory.hpp"
#include "isolation/environment.hpp"
#include "isolation/scratch.hpp"
#include "protocol/frames.hpp"

namespace cordon {
namespace {

std::span<const Frame> faulting_frames(const Attempt& attempt) {
  return attempt.stacks.empty() ? std::span<const Frame>() : attempt.stacks.vector().front().frames;
}

// The plain names, innermost first.
std::vector<std::string> own_functions(const Attempt& attempt) {
  const std::span<const Frame> frames = faulting_frames(attempt);
  const std::vector<bool> is_own = own_frames(frames);
  std::vector<std::string> names;
  for (std::size_t index = 0; index < frames.size(); ++index) {
    if (is_own[index]) names.push_back(plain_name(frames[index].function));
  }
  return names;
}

// A hang and an overflow of the stack may be caught in any of the functions that take turns.
bool has_no_fixed_place(const Attempt& fault) {
  return fault.verdict.cause == Cause::timeout || fault.verdict.fault->overflows_stack;
}

bool is_same_fault(const Attempt& fault, const Attempt& again) {
  const std::vector<std::string> before = own_functions(fault);
  const std::vector<std::string> now = own_functions(again);
  const bool is_hang = fault.verdict.cause == Cause::timeout;
  if (!is_bad(again.verdict.status) || now.empty() || is_hang != (again.verdict.cause == Cause::timeout)) return false;
  if (fault.verdict.cause == Cause::crash && again.verdict.cause == Cause::crash &&
      fault.process.signal != again.process.signal)
    return false;
  if (!has_no_fixed_place(fault)) return before.front() == now.front();
  return std::ranges::any_of(
      now, [&](const std::string& name) { return !is_entry_point(name) && std::ranges::count(before, name) > 0; });
}

class TestExtractor {
 public:
  explicit TestExtractor(const FactoryRequest& request)
      : request_(request),
        extraction_(*request.extraction),
        functions_(request, extraction_.fault ? faulting_frames(*extraction_.fault) : std::span<const Frame>()) {
    for (const std::string& variable : extraction_.variables) secrets_.add(variable);
  }

  FactoryOutput from_fault() && {
    const Attempt& fault = *extraction_.fault;
    if (faulting_frames(fault).empty())
      return nothing("The failure has no stack, so no function is to blame. --at FUNCTION records a function's calls.");
    if (functions_.compiler() == nullptr) refuse_stripped_code();
    CallRecorder recorder(functions_, nullptr);
    record(recorder);
    for (const RecordedCall* const call : candidates_among(recorder.unfinished()))
      calls_.push_back(drafts_of(*call, *functions_.compiler(), secrets_));
    const std::string error =
        check_drafts(calls_, request_, functions_, [&](const Attempt& again) { return is_same_fault(fault, again); });

    const auto chosen = std::ranges::find_if(calls_, [](const Drafts& call) { return !call.ways.empty(); });
    if (chosen == calls_.end() || !has_no_fixed_place(fault)) note_passed_over(chosen);
    if (chosen == calls_.end()) {
      refuse_stripped_code();
      return nothing("No test was written.");
    }
    const std::string place =
        has_no_fixed_place(fault) ? plain_name(chosen->function->name) : own_functions(fault).front();
    const std::string what = extraction_.diagnosis.empty() ? "fault" : extraction_.diagnosis;
    TestCase test = chosen->ways.front().test;
    test.suite = suite_of(*chosen->function);
    test.name =
        name_of(*chosen->function) + (fault.verdict.cause == Cause::timeout ? " does not hang" : " does not crash");
    test.comment = fmt::format("From a run that ended in {}: {}", place, what);
    secrets_.mask(test.comment);
    return written({test}, error, fmt::format("the fault comes back in {}", place));
  }

  FactoryOutput from_breakpoint() && {
    std::map<std::string, std::size_t> obstacles;
    CallRecorder recorder(functions_, [&](const RecordedCall& call) {
      Drafts drafts = drafts_of(call, *functions_.compiler(), secrets_);
      const auto is_same = [&](const Drafts& other) { return other.ways.front().test == drafts.ways.front().test; };
      if (drafts.ways.empty()) ++obstacles[drafts.obstacle];
      if (!drafts.ways.empty() && std::ranges::none_of(calls_, is_same)) calls_.push_back(std::move(drafts));
      return calls_.size() < extraction_.most_calls && ++calls_seen_ < most_calls_seen;
    });
    if (!record(recorder)) note("The program was stopped at its timeout.");
    refuse_unknown_breakpoint();
    if (calls_seen_ == most_calls_seen)
      note(fmt::format("Only the first {} calls were looked at.", grouped(most_calls_seen)));
    if (calls_.size() == extraction_.most_calls)
      note(fmt::format("Recording stopped at {}; --max-calls changes that.", counted(calls_.size(), "distinct call")));
    if (!recorder.unfinished().empty()) obstacles["it did not return"] = recorder.unfinished().size();
    if (calls_.empty() && obstacles.empty())
      return nothing(fmt::format("{} was never called, unless it was inlined.", extraction_.breakpoint));
    const std::string error = check_drafts(calls_, request_, functions_,
                                           [](const Attempt& again) { return again.verdict.status == Status::passed; });

    std::vector<TestCase> tests;
    for (const Drafts& call : calls_) {
      if (call.ways.empty()) ++obstacles[call.obstacle];
      if (call.ways.empty()) continue;
      TestCase& test = tests.emplace_back(call.ways.front().test);
      test.suite = suite_of(*call.function);
      test.name = fmt::format("{} call {}", name_of(*call.function), tests.size());
    }
    for (const auto& [obstacle, count] : obstacles)
      note(fmt::format("Dropped {}: {}", counted(count, "call"), obstacle));
    return tests.empty() ? nothing("No test was written.") : written(tests, error, "each recorded result holds");
  }

 private:
  static constexpr std::size_t most_calls_seen = 10'000;

  static std::string suite_of(const Function& function) {
    return function.owner != nullptr ? function.owner->base_name : function.base_name;
  }
  static std::string name_of(const Function& function) { return function.owner != nullptr ? function.base_name : ""; }

  // The innermost functions first. Of a recursion, its two ends: the outer one first if it ran away.
  [[nodiscard]] std::vector<const RecordedCall*> candidates_among(const CallLog& unfinished) const {
    std::map<std::size_t, std::vector<const RecordedCall*>> by_rank;
    for (const auto& call : unfinished) by_rank[call->function->rank.value_or(0)].push_back(call.get());
    std::vector<const RecordedCall*> chosen;
    for (auto& [rank, calls] : by_rank) {
      if (!extraction_.fault->verdict.fault->overflows_stack) std::ranges::reverse(calls);
      if (calls.size() > 3) calls.erase(calls.begin() + 2, calls.end() - 1);
      chosen.insert(chosen.end(), calls.begin(), calls.end());
    }
    return chosen;
  }

  bool record(CallRecorder& recorder) const {
    const TemporaryFolder temporary;
    Environment environment = Environment::of_this_process();
    for (const char* const name : {"TMPDIR", "TEST_TMPDIR"})
      environment.apply(fmt::format("{}={}", name, temporary.path().string()));
    const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
    return recorder.record({.command = {"/bin/sh", "-c", extraction_.command},
                            .environment = environment.entries(),
                            .out = nowhere.get(),
                            .err = nowhere.get()},
                           extraction_.timeout);
  }

  void refuse_stripped_code() const {
    const std::span<const Frame> frames = faulting_frames(*extraction_.fault);
    const std::vector<bool> is_foreign = scaffolding_frames(frames);
    for (std::size_t index = 0; index < frames.size(); ++index) {
      if (!is_foreign[index] && frames[index].file.empty() && frames[index].module.starts_with('/'))
        throw UsageError(fmt::format("{} has no debug information; build it with -g", frames[index].module));
    }
    if (functions_.compiler() == nullptr)
      throw UsageError("no function on the fault's stack has debug information; build with -g");
  }

  void refuse_unknown_breakpoint() const {
    const std::string& name = extraction_.breakpoint;
    if (!functions_.has_seen_debug_info()) throw UsageError("the program has no debug information; build it with -g");
    if (functions_.compiler() == nullptr)
      throw UsageError(fmt::format(
          "--at: no debug information names a function {}; check the name, and build its code with -g", name));
    if (functions_.ranks().empty())
      throw UsageError(
          fmt::format("--at: a test cannot call {}, since it is private or no --header declares it", name));
  }

  // Says why the test is not of a function further in.
  void note_passed_over(std::vector<Drafts>::const_iterator chosen) {
    const std::span<const Frame> frames = faulting_frames(*extraction_.fault);
    const std::vector<bool> is_own = own_frames(frames);
    const std::size_t end = chosen != calls_.end() ? chosen->function->rank.value_or(0) : frames.size();
    for (std::size_t rank = 0; rank < end; ++rank) {
      const std::string name = plain_name(frames[rank].function);
      if (!is_own[rank]) continue;
      if (is_entry_point(name)) break;
      const auto call = std::ranges::find(calls_, rank, [](const Drafts& one) { return one.function->rank; });
      note(fmt::format("Not {}: {}", name,
                       call != calls_.end()                ? call->obstacle
                       : frames[rank].inlined              ? "it was inlined"
                       : functions_.ranks().contains(rank) ? "no call of it was under way when the program ran again"
                                                           : "it is private, or no --header declares it"));
    }
  }

  void note(std::string text) {
    secrets_.mask(text);
    notes_ += printable(text) + '\n';
  }

  FactoryOutput nothing(const std::string& reason) {
    note(reason);
    return {.advice = notes_};
  }

  FactoryOutput written(const std::vector<TestCase>& tests, const std::string& error, const std::string& proof) {
    const std::filesystem::path path =
        request_.file_or(snake_case(tests.front().suite) + "_test" + functions_.compiler()->extension());
    note(error.empty() ? fmt::format("Checked: {}.", proof)
                       : "The test is unchecked, since it could not be built: " + error);
    const TestFile file{request_.framework, functions_.headers()->includes(path), request_.has_main};
    return {{{path, file.text(tests)}}, notes_};
  }

  const FactoryRequest& request_;
  const Extraction& extraction_;
  CallableFunctions functions_;
  Secrets secrets_;
  std::vector<Drafts> calls_;
  std::size_t calls_seen_ = 0;
  std::string notes_;
};

}  // namespace

FactoryOutput extracted_factory(const FactoryRequest& request) {
  if (!request.extraction) throw UsageError("such a test is made by `cordon extract --test`");
  return request.extraction->fault ? TestExtractor(request).from_fault() : TestExtractor(request).from_breakpoint();
}

}  // namespace cordon
