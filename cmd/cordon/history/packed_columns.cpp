#include "history/packed_columns.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

namespace cordon {
namespace {

using Seconds = std::chrono::duration<float>;

constexpr std::size_t number_size = 4;

void pack_number(std::uint32_t number, std::string& packed) {
  for (std::size_t byte = 0; byte < number_size; ++byte) packed += static_cast<char>(number >> (8 * byte));
}

std::uint32_t number_at(std::string_view packed) {
  std::uint32_t number = 0;
  for (std::size_t byte = 0; byte < number_size; ++byte) {
    number |= std::uint32_t{static_cast<unsigned char>(packed[byte])} << (8 * byte);
  }
  return number;
}

Status status_of(char letter) {
  switch (std::tolower(static_cast<unsigned char>(letter))) {
    case 'p': return Status::passed;
    case 'f': return Status::failed;
    case 'b': return Status::blocked;
    case 's': return Status::skipped;
    case 'n': return Status::not_run;
    default: return Status::unresolved;
  }
}

}  // namespace

void pack_text(std::string_view text, std::string& packed) {
  pack_number(static_cast<std::uint32_t>(text.size()), packed);
  packed += text;
}

std::vector<std::string> unpack_texts(std::string_view packed) {
  std::vector<std::string> texts;
  while (packed.size() >= number_size) {
    const std::string& text = texts.emplace_back(packed.substr(number_size, number_at(packed)));
    packed.remove_prefix(number_size + text.size());
  }
  return texts;
}

char CaseOutcome::letter() const {
  const char initial = name_of(status).front();
  return mixed ? static_cast<char>(std::toupper(initial)) : initial;
}

CaseOutcome outcome_of(const CaseResult& result, RunId run) {
  CaseOutcome outcome{run, result.status(), result.flaky, result.attempt().duration};
  if (outcome.is_fault() && result.attempt().verdict.cause != Cause::order_dependent) {
    outcome.mixed = std::ranges::any_of(
        result.attempts, [](const Attempt& attempt) { return attempt.verdict.status == Status::passed; });
  }
  return outcome;
}

std::string pack_outcome(const CaseOutcome& outcome) {
  std::string packed;
  pack_number(static_cast<std::uint32_t>(outcome.run), packed);
  packed += outcome.letter();
  pack_number(std::bit_cast<std::uint32_t>(Seconds(outcome.duration).count()), packed);
  return packed;
}

std::vector<CaseOutcome> unpack_outcomes(std::string_view packed) {
  constexpr float most_seconds = 1e7F;
  std::vector<CaseOutcome> outcomes;
  outcomes.reserve(packed.size() / packed_outcome_size);
  for (; packed.size() >= packed_outcome_size; packed.remove_prefix(packed_outcome_size)) {
    const char letter = packed[number_size];
    const auto seconds = std::bit_cast<float>(number_at(packed.substr(number_size + 1)));
    outcomes.push_back({number_at(packed), status_of(letter), letter < 'a',
                        duration_cast<Duration>(Seconds(seconds > 0 && seconds < most_seconds ? seconds : 0))});
  }
  // A run that was resumed may have written after a later one.
  if (!std::ranges::is_sorted(outcomes, std::greater(), &CaseOutcome::run))
    std::ranges::stable_sort(outcomes, std::greater(), &CaseOutcome::run);
  return outcomes;
}

}  // namespace cordon
