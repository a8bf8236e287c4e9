// cordon triage: the buckets of the history, the new ones first.
#include <fmt/format.h>

#include <tuple>

#include "base/print.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "cli/shared_options.hpp"
#include "cli/verbs.hpp"
#include "history/lookup.hpp"
#include "report/case_text.hpp"
#include "report/stack_text.hpp"

namespace cordon {
namespace {

constexpr std::size_t members_shown = 5;

// From the last attempt that fell into the bucket, while that is stored.
std::string evidence_text(HistoryReader& history, const BucketHistory& known, bool verbose) {
  const std::optional<RunRecord> run = history.run(known.last_run);
  const RunResult result = run ? history.results(*run, &known.example) : RunResult{};
  if (result.suites.empty()) return {};
  const Attempt* const attempt = result.suites.front().cases.front().attempt_in(known.bucket.id);
  if (attempt == nullptr) return {};
  return fmt::format(
      "    {}\n{}", printable(first_line(attempt->verdict.message)),
      console_stacks(attempt->stacks, std::filesystem::current_path().string(), verbose, known.bucket.place));
}

std::string entry_text(HistoryReader& history, const BucketHistory& known, bool verbose) {
  const Bucket& bucket = known.bucket;
  const bool is_gone = bucket.state == Bucket::State::gone;
  std::string text = fmt::format("{:5}  {}  {}   {}\n", name_of(bucket.state), printable(bucket.id),
                                 bucket_text(bucket), counted(known.cases.size(), "case"));
  text += fmt::format("    first seen {}, in run {}; last in run {}\n", local_time(bucket.first_seen), known.first_run,
                      known.last_run);
  if (!is_gone || verbose) text += evidence_text(history, known, verbose);
  const std::size_t shown = verbose ? known.cases.size() : std::min(known.cases.size(), members_shown);
  for (const CaseKey& key : std::span(known.cases).first(shown)) {
    text += fmt::format("    case:  {}  {}\n", printable(key.suite), printable(key.name));
  }
  if (shown < known.cases.size()) {
    text += fmt::format("    ({}; --verbose shows all)\n", counted(known.cases.size() - shown, "more case"));
  }
  return text;
}

std::string summary_text(std::span<const BucketHistory> buckets) {
  if (buckets.empty()) return "No buckets: no stored case has crashed, hung or had a sanitizer report.\n";
  std::string text;
  for (const Bucket::State state : {Bucket::State::is_new, Bucket::State::known, Bucket::State::gone}) {
    const auto count =
        std::ranges::count_if(buckets, [&](const BucketHistory& one) { return one.bucket.state == state; });
    if (count > 0) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, name_of(state));
  }
  return fmt::format("{}: {}\n", counted(buckets.size(), "bucket"), text);
}

}  // namespace

int triage_verb(const Invocation& invocation) {
  StoreChoice choice;
  std::string id;
  bool verbose = false;
  Syntax syntax;
  syntax.string("BUCKET", "", "Only this one, in full", id);
  syntax.flag("-v,--verbose", "Show every case and every frame", verbose);
  add_store_choice(syntax, choice);
  if (!syntax.parse(invocation)) return 0;

  read_history(choice, [&](HistoryReader& history) {
    std::vector<BucketHistory> buckets = history.buckets();
    std::erase_if(buckets, [&](const BucketHistory& one) { return !one.bucket.id.starts_with(id); });
    if (buckets.empty() && !id.empty()) throw UsageError(fmt::format("there is no bucket '{}'", id));
    std::ranges::stable_sort(
        buckets, {}, [](const BucketHistory& one) { return std::tuple(one.bucket.state, -std::ssize(one.cases)); });
    std::string text = history.variant().empty() ? "" : fmt::format("Variant: {}\n", printable(history.variant()));
    for (const BucketHistory& known : buckets) {
      text += entry_text(history, known, verbose || !id.empty());
      if (known.bucket.state != Bucket::State::gone) {
        text += fmt::format("    debug it:  {} {}\n", debug_command_for(choice.folder, choice.variant),
                            shell_word(known.bucket.id));
      }
      text += '\n';
    }
    print_out(text + summary_text(buckets));
  });
  return 0;
}

}  // namespace cordon
