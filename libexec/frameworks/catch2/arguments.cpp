#include "frameworks/catch2/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace cordon::catch2 {
namespace {

struct Option {
  char letter = 0;
  std::string_view name;
  bool takes_value = false;
  Role role = Role::other;
  std::string_view advice;  // for one that is refused
};

constexpr std::string_view on_reports = "cordon reads Catch2's report itself; use cordon's --junit or --json";
constexpr std::string_view on_listing = "it would run no case; use `cordon list`, or start the program yourself";
constexpr std::string_view on_shards = "cordon selects the cases itself; use -k";
constexpr std::string_view on_aborting = "it would leave cases without a verdict; use cordon's --fail-fast";

// The options of both major versions.
constexpr std::array<Option, 41> options{{
    {'r', "reporter", true, Role::other, on_reports},
    {'o', "out", true, Role::other, on_reports},
    {'l', "list-tests", false, Role::other, on_listing},
    {'t', "list-tags", false, Role::other, on_listing},
    {0, "list-test-names-only", false, Role::other, on_listing},
    {0, "list-reporters", false, Role::other, on_listing},
    {0, "list-listeners", false, Role::other, on_listing},
    {0, "libidentify", false, Role::other, on_listing},
    {'h', "help", false, Role::other, on_listing},
    {'?', "help", false, Role::other, on_listing},
    {0, "shard-count", true, Role::other, on_shards},
    {0, "shard-index", true, Role::other, on_shards},
    {'a', "abort", false, Role::other, on_aborting},
    {'x', "abortx", true, Role::other, on_aborting},
    {0, "order", true, Role::order},
    {0, "rng-seed", true, Role::seed},
    {'f', "input-file", true, Role::spec},
    {'v', "verbosity", true, Role::appearance},
    {'d', "durations", true, Role::appearance},
    {'D', "min-duration", true, Role::appearance},
    {0, "use-colour", true, Role::appearance},
    {0, "colour-mode", true, Role::appearance},
    {'s', "success"},
    {'b', "break"},
    {'e', "nothrow"},
    {'i', "invisibles"},
    {'#', "filenames-as-tags"},
    {0, "allow-running-no-tests"},
    {0, "skip-benchmarks"},
    {0, "benchmark-no-analysis"},
    {'n', "name", true},
    {'w', "warn", true},
    {'c', "section", true},
    {'g', "generator-index", true},
    {'p', "path-filter", true},
    {0, "premature-exit-guard-file", true},
    {0, "wait-for-keypress", true},
    {0, "benchmark-samples", true},
    {0, "benchmark-resamples", true},
    {0, "benchmark-confidence-interval", true},
    {0, "benchmark-warmup-time", true},
}};

// Catch2's options in one word, such as --order or -se. None when any is unknown, since `main` then reads the word.
std::vector<const Option*> options_in(std::string_view flag) {
  const bool is_long = flag.starts_with("--");
  std::vector<const Option*> found;
  for (std::size_t place = 1; place < (is_long ? 2 : flag.size()); ++place) {
    const auto* const option = std::ranges::find_if(options, [&](const Option& candidate) {
      return is_long ? candidate.name == flag.substr(2) : candidate.letter == flag[place];
    });
    if (option == options.end()) return {};
    found.push_back(option);
  }
  return found;
}

bool has_enclosed_comma(std::string_view spec) {
  char closer = 0;
  bool in_bare_name = false;  // where a quote is an ordinary character
  for (std::size_t place = 0; place < spec.size(); ++place) {
    const char byte = spec[place];
    if (byte == '\\') {
      ++place;
    } else if (closer != 0) {
      if (byte == ',') return true;
      if (byte == closer) closer = 0;
    } else if (byte == '[' || (byte == '"' && !in_bare_name)) {
      closer = byte == '[' ? ']' : '"';
      in_bare_name = false;
    } else if (byte != ' ' && byte != '~') {
      in_bare_name = byte != ',';
    }
  }
  return false;
}

}  // namespace

Arguments::Arguments(std::span<const std::string> words, SpecWords spec_words) {
  const auto separator = std::find(words.begin(), words.end(), "--");
  from_separator_.assign(separator, words.end());
  bool after_unknown_option = false;
  for (auto word = words.begin(); word != separator; ++word) {
    if (!word->starts_with('-')) {
      const bool is_spec = spec_words == SpecWords::all || (spec_words != SpecWords::none && !after_unknown_option);
      words_.push_back({*word, is_spec && !word->empty() ? Role::spec : Role::other});
      after_unknown_option = false;
      continue;
    }
    const std::string flag = word->substr(0, word->find_first_of(" :="));
    const bool holds_value = flag.size() < word->size();
    const std::vector<const Option*> known = options_in(flag);
    after_unknown_option = known.empty() && !holds_value;
    for (const Option* option : known) {
      if (conflict_.empty() && !option->advice.empty()) conflict_ = fmt::format("{}: {}", flag, option->advice);
    }
    const Option last = known.empty() ? Option{} : *known.back();
    // Combined short options are split: of -sd, the -s stays.
    const bool splits = known.size() > 1 && last.role != Role::other;
    if (splits) words_.push_back({flag.substr(0, flag.size() - 1)});
    words_.push_back({splits ? "-" + word->substr(flag.size() - 1) : *word, last.role});
    if (last.takes_value && !holds_value && word + 1 != separator) words_.push_back({*++word, last.role});
  }
}

bool Arguments::has(Role role) const {
  return std::ranges::any_of(words_, [&](const Word& word) { return word.role == role; });
}

std::optional<std::string> Arguments::invalid_spec() const {
  for (const Word& word : words_) {
    if (word.role == Role::spec && has_enclosed_comma(word.text)) return word.text;
  }
  return std::nullopt;
}

Words Arguments::rewritten(const std::vector<Role>& dropped, const Words& added) const {
  Words result;
  for (const Word& word : words_) {
    const bool drops = word.role == Role::appearance || std::count(dropped.begin(), dropped.end(), word.role) > 0;
    if (!drops) result.push_back(word.text);
  }
  result.insert(result.end(), added.begin(), added.end());
  result.insert(result.end(), from_separator_.begin(), from_separator_.end());
  return result;
}

}  // namespace cordon::catch2
