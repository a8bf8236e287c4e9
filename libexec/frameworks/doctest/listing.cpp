#include "frameworks/doctest/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <map>
#include <unordered_map>

#include "frameworks/one_case.hpp"
#include "frameworks/xml_stream.hpp"
#include "isolation/text.hpp"

namespace cordon::doctest {
namespace {

using Flags = std::vector<std::string>;
using Entries = std::vector<Entry>;

// Each process sorts all cases, unless told not to. With this many, avoiding that is worth one more listing.
constexpr std::size_t many_cases = 100;
// The kernel refuses an argument of 128 KiB.
constexpr std::size_t longest_filter = 120'000;

constexpr const char* file_order = "--dt-order-by=file";
constexpr const char* no_order = "--dt-order-by=none";

Flags operator+(Flags left, const Flags& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

class ListingParser final : public XmlListener {
 public:
  void on_open(const XmlTag& tag) override {
    if (tag.name == "TestCase") {
      entries.push_back({std::string(tag["name"]), std::string(tag["testsuite"]), std::string(tag["filename"]),
                         tag.number("line"), tag["skipped"] != "false"});
    }
    if (tag.name == "OverallResultsTestCases" && !tag["unskipped"].empty()) total = tag.number("unskipped");
  }

  Entries entries;
  std::optional<std::uint32_t> total;
};

// The position of each of `all` in `some`, from 1; zero when it is not there.
std::vector<std::uint32_t> ranks_in(const Entries& some, const Entries& all) {
  std::multimap<Entry, std::uint32_t> unclaimed;
  for (std::uint32_t index = 0; index < some.size(); ++index) unclaimed.emplace(some[index], index + 1);
  std::vector<std::uint32_t> ranks;
  for (const Entry& entry : all) {
    const auto found = unclaimed.lower_bound(entry);
    const bool is_there = found != unclaimed.end() && found->first == entry;
    ranks.push_back(is_there ? found->second : 0);
    if (is_there) unclaimed.erase(found);
  }
  return ranks;
}

// Wildcards have no escape, and the listing writes a byte that XML cannot hold as \xNN.
bool is_literal(std::string_view name) {
  return !name.empty() && name.find_first_of("*?") == std::string_view::npos && !holds(name, "\\x");
}

std::vector<ListedCase> describe(const Entries& all, const Entries& wanted, const Entries& running,
                                 const Entries& unsorted, bool is_shuffled) {
  const std::vector<std::uint32_t> wanted_ranks = ranks_in(wanted, all);
  const std::vector<std::uint32_t> ranks = ranks_in(running, all);
  const std::vector<std::uint32_t> unsorted_ranks = ranks_in(unsorted, all);
  std::unordered_map<std::string, std::size_t> namesakes;
  for (const Entry& entry : all) ++namesakes[lower_case(entry.name)];

  std::vector<ListedCase> cases;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Entry& entry = all[index];
    const bool has_own_filter = is_literal(entry.name) && namesakes[lower_case(entry.name)] == 1;
    const Availability availability = wanted_ranks[index] == 0 ? Availability::filtered
                                      : ranks[index] == 0      ? Availability::disabled
                                      : has_own_filter         ? Availability::runnable
                                                               : Availability::runs_alone;
    Selector selector{ranks[index], unsorted_ranks[index], fmt::format("{}:{}", entry.file, entry.line)};
    if (is_shuffled && has_own_filter) selector.rank = selector.unsorted_rank = 0;
    cases.push_back({{entry.name, selector.text()}, availability, entry.file, entry.line});
    if (!entry.suite.empty()) cases.back().tags = {entry.suite};
  }
  return cases;
}

Flags range(std::uint32_t first, std::uint32_t last) {
  return {fmt::format("--dt-first={}", first), fmt::format("--dt-last={}", last)};
}

// doctest reads one flag of each spelling, and has no flag file.
Flags name_filters(const std::vector<CaseId>& cases) {
  Flags filters{"--dt-test-case="};
  for (const CaseId& id : cases) {
    if (filters.size() == 1 && filters.back().size() + id.name.size() > longest_filter)
      filters.emplace_back("--dt-tc=");
    for (const char byte : id.name) filters.back().append(byte == ',' || byte == '\\' ? "\\" : "").push_back(byte);
    filters.back() += ',';
  }
  return filters;
}

bool are_neighbours(const std::vector<CaseId>& cases) {
  const auto leaves_gap = [](const CaseId& one, const CaseId& next) {
    return Selector::parse(one.selector).rank + 1 != Selector::parse(next.selector).rank;
  };
  return std::ranges::adjacent_find(cases, leaves_gap) == cases.end();
}

}  // namespace

Selector Selector::parse(std::string_view text) {
  Selector selector;
  for (std::uint32_t* number : {&selector.rank, &selector.unsorted_rank}) {
    std::from_chars(text.data(), text.data() + text.size(), *number);
    text.remove_prefix(text.find(' ') + 1);
  }
  selector.place = text;
  return selector;
}

std::string Selector::text() const { return fmt::format("{} {} {}", rank, unsorted_rank, place); }

std::optional<Entries> parse_listing(std::string_view xml) {
  ListingParser parser;
  XmlStream(parser).feed(xml);
  if (parser.total != parser.entries.size()) return std::nullopt;
  return std::move(parser.entries);
}

// The program's `main` may add filters and options of its own, so doctest itself is asked what it would run.
Listing list_cases(const Subject& subject, const Arguments& arguments, const TryProgram& try_program) {
  Trial trial;
  const auto ask = [&](const Flags& flags) {
    const Flags listing{"--dt-list-test-cases", "--dt-reporters=xml", "--dt-no-breaks=true",
                        "--dt-out=" + subject.report_path};
    trial = try_program({.arguments = arguments.others + flags + listing, .file_copying = FileCopying::always});
    return parse_listing(trial.report.empty() ? trial.everything() : trial.report);
  };
  const Flags filters = arguments.name_filters + arguments.other_filters;
  const Flags everything{file_order, "--dt-no-skip=true"};

  const auto all = ask(everything);
  // Its `main` may give another seed at each start, and so another rank to each case.
  const bool is_shuffled = trial.everything().find(" order_by=\"rand\"") != std::string::npos;
  const auto wanted = all && !filters.empty() ? ask(filters + everything) : all;
  const bool skips = wanted && std::ranges::any_of(*wanted, [](const Entry& entry) { return entry.may_be_skipped; });
  const auto running = skips ? ask(filters + arguments.no_skip + Flags{file_order}) : wanted;
  if (!all || !wanted || !running) return without_listing(subject, trial, "doctest", !arguments.others.empty());
  const auto unsorted = running->size() >= many_cases ? ask(filters + arguments.no_skip + Flags{no_order}) : Entries();
  return {.cases = describe(*all, *wanted, *running, unsorted.value_or(Entries()), is_shuffled)};
}

Flags arguments_to_run(const Subject& subject, const Run& run) {
  const Arguments arguments = sort_arguments(subject.program, subject.image);
  const Flags common = arguments.others + arguments.other_filters + arguments.no_skip;
  const Flags users = common + arguments.name_filters;
  const Selector first = Selector::parse(run.cases.front().selector);
  if (run.cases.size() == 1 && first.rank != 0) {
    return users + range(first.rank_alone(), first.rank_alone()) +
           Flags{first.unsorted_rank != 0 ? no_order : file_order};
  }

  constexpr std::uint32_t largest_int = std::numeric_limits<int>::max();
  // A limit that `main` has set would stop the run short, and doctest ignores a zero.
  Flags flags{fmt::format("--dt-abort-after={}", largest_int),
              run.shuffle_seed != 0 ? "--dt-order-by=rand" : file_order};
  if (run.shuffle_seed != 0) flags.push_back(fmt::format("--dt-rand-seed={}", run.shuffle_seed & largest_int));
  if (run.whole_program) return users + flags;
  // A range is taken after shuffling.
  if (run.shuffle_seed == 0 && first.rank != 0 && are_neighbours(run.cases)) {
    return users + flags + range(first.rank, Selector::parse(run.cases.back().selector).rank);
  }
  return common + flags + name_filters(run.cases);
}

}  // namespace cordon::doctest
