#include "generate/explore/findings.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/text.hpp"
#include "generate/explore/preconditions.hpp"
#include "generate/explore/shrinker.hpp"
#include "isolation/text.hpp"
#include "verdict/signature.hpp"

namespace cordon::exploring {
namespace {

constexpr std::chrono::seconds least_time_to_shrink{60};
constexpr const char* only_slow = "it is slow for large numbers";
constexpr std::string_view assert_diagnosis = "failed assert: ";

// Innermost first.
std::vector<Frame> library_frames(const Attempt& attempt) {
  if (attempt.stacks.empty()) return {};
  const std::vector<Frame>& frames = attempt.stacks.front().frames;
  const std::vector<bool> is_scaffolding = scaffolding_frames(frames);
  std::vector<Frame> own;
  for (std::size_t index = 0; index < frames.size(); ++index) {
    if (!is_scaffolding[index] && !frames[index].file.empty()) own.push_back(frames[index]);
  }
  return own;
}

// Divides the frame's file at the last assert in its line.
void read_source(const Frame& frame, FailedAssert& failed) {
  const std::string whole = read_file(frame.file).value_or("");
  const std::vector<std::string_view> lines = lines_of(whole);
  if (frame.line == 0 || frame.line > lines.size()) return;
  const std::string_view line = lines[frame.line - 1];
  const std::size_t column = lower_case(line).rfind("assert");
  const std::size_t place =
      static_cast<std::size_t>(line.data() - whole.data()) + (column == std::string::npos ? 0 : column);
  failed.source = whole.substr(0, place);
  failed.later_source = whole.substr(place);
}

class Examiner {
 public:
  Examiner(const Api& api, const Settings& settings, DriverRunner& runner)
      : api_(api),
        runner_(runner),
        shrinker_(api, runner,
                  std::chrono::steady_clock::now() + std::max<Duration>(settings.time, least_time_to_shrink)) {}

  void examine(const std::vector<Example>& examples) {
    const Operation& operation = api_.operations[examples.front().trial.operation];
    std::string reason;
    for (const Example& example : examples) {
      const Example trimmed_example = without_idle_steps(example);
      if (trimmed_example.sequence.steps.empty()) continue;
      reason = example.trial.end == Trial::End::hang ? examine_hang(trimmed_example) : examine_crash(trimmed_example);
      if (reason.empty()) return;
      if (reason == only_slow) break;
    }
    if (!reason.empty()) findings_.set_aside.try_emplace(signature_text(operation.function), reason);
  }

  Findings finish() && { return std::move(findings_); }

 private:
  struct Confirmation {
    Finding finding;
    std::vector<Frame> frames;
    bool is_in_standard_library = false;  // whose asserts check the library, and not its caller
  };

  std::optional<Confirmation> confirm(const Example& example) {
    const Attempt attempt = runner_.run_alone(example);
    const auto signature = signature_of(attempt, "explore", api_.operations[example.trial.operation].function.name);
    if (!signature) return std::nullopt;
    Confirmation confirmed{{signature->bucket(), {}, example}, library_frames(attempt)};
    for (const Stack& stack : attempt.stacks)
      confirmed.is_in_standard_library |= std::ranges::any_of(
          stack.frames, [](const Frame& frame) { return holds(frame.function, "__glibcxx_assert"); });
    // The message has the right line, even where an optimiser has merged several asserts.
    static const RE2 assert_line(R"(:(\d+): .*Assertion )", RE2::Latin1);
    if (!confirmed.frames.empty() && !confirmed.is_in_standard_library)
      RE2::PartialMatch(attempt.err.read(), assert_line, &confirmed.frames[0].line);
    // A wild jump may leave no frame of the library.
    if (confirmed.finding.bucket.place.starts_with("main of "))
      confirmed.finding.bucket.place = api_.operations[example.trial.operation].function.name;
    if (!confirmed.frames.empty() && confirmed.frames[0].line != 0 && example.trial.end != Trial::End::hang)
      confirmed.finding.line = fmt::format("{}:{}", file_name(confirmed.frames[0].file), confirmed.frames[0].line);
    return confirmed;
  }

  static Finding* in_bucket_of(std::vector<Finding>& known, const Finding& finding) {
    const auto found = std::ranges::find(known, finding.bucket.id, [](const Finding& one) { return one.bucket.id; });
    return found != known.end() ? &*found : nullptr;
  }

  [[nodiscard]] bool is_rejection(const Confirmation& confirmed) const {
    std::string_view expression = confirmed.finding.bucket.diagnosis;
    const Example& example = confirmed.finding.example;
    if (!consume_prefix(expression, assert_diagnosis) || confirmed.frames.empty() || confirmed.is_in_standard_library ||
        example.trial.is_in_destructor())
      return false;
    const std::string name = plain_name(confirmed.frames[0].function);
    FailedAssert failed{std::string(expression), name.substr(name.rfind(':') + 1)};
    read_source(confirmed.frames[0], failed);

    const Operation& operation = api_.operations[example.trial.operation];
    for (const Shape& shape : operation.parameters) {
      const bool is_object = &shape == operation.parameters.data() && shape.kind == Shape::Kind::handle;
      if (!is_object || example.sequence.steps.back().arguments[0].is_null) failed.arguments.push_back(shape.name);
    }
    // One overload often calls another.
    const auto is_called = [&](const Frame& frame) { return plain_name(frame.function) == name; };
    failed.may_check_object = std::ranges::all_of(confirmed.frames, is_called) && !operation.handles().empty();
    failed.has_fresh_objects =
        std::all_of(example.sequence.steps.begin(), example.sequence.steps.end() - 1, [&](const Step& step) {
          return api_.operations[step.operation].product || api_.operations[step.operation].starts_library();
        });
    return rejects_arguments(failed);
  }

  void add(Confirmation confirmed) {
    std::vector<Finding>& list = is_rejection(confirmed) ? findings_.rejections : findings_.faults;
    if (in_bucket_of(list, confirmed.finding) == nullptr) list.push_back(std::move(confirmed.finding));
  }

  // Both return why it is no fault, or nothing.
  std::string examine_crash(Example example) {
    std::optional<Confirmation> first = confirm(example);
    if (!first) return "it crashed in a fork, but not in a fresh process";
    const std::string diagnosis = first->finding.bucket.diagnosis;
    if (diagnosis == "out of memory" || diagnosis.starts_with("over the "))
      return "it needs more than the limits allow";
    if (in_bucket_of(findings_.faults, first->finding) != nullptr) return {};
    shrinker_.remove_steps(example);
    shrinker_.simplify_values(example);
    shrinker_.reuse_handles(example);
    shrinker_.remove_steps(example);
    add(confirm(example).value_or(*first));
    return {};
  }

  std::string examine_hang(Example example) {
    if (api_.operations[example.trial.operation].meaning.waits) return "it waits, as its name says that it may";
    shrinker_.remove_steps(example);
    if (shrinker_.is_only_slow(example)) return only_slow;
    shrinker_.simplify_values(example);
    shrinker_.reuse_handles(example);
    shrinker_.remove_steps(example);
    const std::optional<Confirmation> confirmed = confirm(example);
    if (!confirmed) return "it is slow, but ends within --timeout";
    add(*confirmed);
    return {};
  }

  const Api& api_;
  DriverRunner& runner_;
  Shrinker shrinker_;
  Findings findings_;
};

}  // namespace

Findings examine(const Api& api, const Settings& settings, DriverRunner& runner, const SearchResult& found) {
  Examiner examiner(api, settings, runner);
  for (std::size_t index = 0; index < found.faults.size(); ++index) {
    settings.show_progress(fmt::format("shrinking and confirming fault {} of {}", index + 1, found.faults.size()));
    examiner.examine(found.faults[index]);
  }
  return std::move(examiner).finish();
}

}  // namespace cordon::exploring
