#include "frameworks/glib/selection.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <sstream>

#include "frameworks/glib/log.hpp"
#include "frameworks/one_case.hpp"
#include "isolation/text.hpp"
#include "preload/hook_messages.hpp"
#include "preload/journal.hpp"

namespace cordon::glib {
namespace {

using Words = std::vector<std::string>;

struct Arguments {
  Words unfiltered;  // without -p and -r
  bool skips_by_prefix = false;
  std::string conflict;
};

Arguments sort_arguments(const Words& words) {
  Arguments sorted;
  for (std::size_t place = 0; place < words.size(); ++place) {
    const std::string& word = words[place];
    const std::string flag = word.substr(0, word.find('='));
    if (flag == "-p" || flag == "-r" || flag == "--run-prefix") {
      if (flag == word) ++place;
      continue;
    }
    sorted.unfiltered.push_back(word);
    sorted.skips_by_prefix |= flag == "-x" || flag == "--skip-prefix";
    if (word == "-l") sorted.conflict = "-l cannot be honoured; use `cordon list`";
    if (word == "-h" || word == "-?" || word == "--help" || flag.starts_with("--GTest"))
      sorted.conflict = fmt::format("{} cannot be honoured; start the program yourself", word);
  }
  return sorted;
}

struct Selector {
  std::size_t before = 0;  // how many cases the program runs before this one, and after it
  std::size_t after = 0;
  Words children;  // "-p /a" runs the case /a, and also the cases of a suite /a

  explicit Selector(const CaseId& id) {
    std::istringstream text(id.selector);
    text >> before >> after;
    for (std::string child; std::getline(text >> std::ws, child, '\0');) children.push_back(child);
  }
};

// The names come from the log, as -l prints them in the locale's encoding and among the program's own words.
std::optional<Words> listed_names(std::string_view printed) {
  Words names;
  int depth = 0;
  bool is_complete = false;
  while (const std::optional<Record> record = take_record(printed)) {
    if (record->type == LogType::list_case) names.emplace_back(record->text());
    if (record->type == LogType::start_suite) ++depth;
    if (record->type == LogType::stop_suite) is_complete = --depth == 0;
  }
  return is_complete && depth == 0 ? std::optional(std::move(names)) : std::nullopt;
}

std::vector<ListedCase> describe(const Words& all, const Words& wanted) {
  std::map<std::string_view, std::string> children;
  for (const std::string_view name : all) children[name.substr(0, name.rfind('/'))].append(name).push_back('\0');
  std::map<std::string_view, std::uint32_t> counts;
  std::vector<ListedCase> cases;
  for (const std::string& name : wanted) {
    const std::string& own = children[name];
    const std::string selector = fmt::format("{} {} {}", cases.size(), wanted.size() - cases.size() - 1, own);
    cases.push_back(
        {{name, selector, counts[name]++}, own.empty() ? Availability::runnable : Availability::runs_alone});
  }
  for (ListedCase& one : cases) {
    one.id.matches = counts[one.id.name];
    if (one.id.matches > 1) one.availability = Availability::runs_alone;
  }
  for (const std::string& name : all) {
    if (!counts.contains(name)) cases.push_back({{name}, Availability::filtered});
  }
  return cases;
}

// A long number in a name may be a random one, a time or a process id.
bool may_vary(const std::string& name) {
  static const RE2 long_number(R"(\d{3}|[[:xdigit:]]{6})", RE2::Latin1);
  return RE2::PartialMatch(name, long_number);
}

std::string random_seed_flag() {
  std::random_device random;
  return fmt::format("{}R02S{:08x}{:08x}{:08x}{:08x}", seed_flag, random(), random(), random(), random());
}

Listing as_tap(std::string_view why) {
  return {Recognised::Result::self_listing, std::string(tap_dialect),
          fmt::format("it runs whole, since {}; a failed assertion, a crash or a hang loses the cases after it", why)};
}

Listing unlisted(const Trial& trial) {
  if (holds(trial.out, "# random seed: ") && holds(trial.out, "\n1..") && !holds(trial.out, "\n1..0"))
    return as_tap("its main ignores GLib's flags");
  if (!trial.exited) return {Recognised::Result::broken};
  const bool ends_on_purpose = trial.exit_status == 0 || trial.exit_status == 77 || trial.exit_status == 99;
  if (!ends_on_purpose) return as_tap("its main fails when it is given GLib's flags");
  return as_written(trial.exit_status == 0 ? "it lists no GLib cases" : "");
}

// Whether these are all the cases from some one onwards, as after a crash.
bool is_rest(const Run& run) {
  std::size_t left = run.cases.size();
  return left > 1 && std::ranges::all_of(run.cases, [&](const CaseId& id) { return Selector(id).after == --left; });
}

bool is_shuffled(const Run& run) {
  return run.shuffle_seed != 0 && std::ranges::all_of(run.cases, [](const CaseId& id) {
           return id.matches == 1 && Selector(id).children.empty();
         });
}

// The program's own arguments, and the flags to add.
std::pair<Words, Words> selection_for(const Run& run) {
  const Words& given = run.program.arguments;
  if (!is_shuffled(run) && run.whole_program) return {given, {}};
  // GLib walks a whole suite for each -p.
  if (!is_shuffled(run) && is_rest(run))
    return {given, {fmt::format("--GTestSkipCount={}", Selector(run.cases.front()).before)}};
  const Arguments arguments = sort_arguments(given);
  Words flags;
  for (const std::uint32_t index : order_of(run)) {
    flags.insert(flags.end(), {"-p", run.cases[index].name});
    for (const std::string& child : Selector(run.cases[index]).children)
      flags.insert(flags.end(), {arguments.skips_by_prefix ? "-x" : "-s", child});
  }
  return {arguments.unfiltered, flags};
}

// The hooks get the flags too, in case `main` does not pass them on.
Command with_flags(const Subject& subject, Words own, const Words& flags) {
  Command command{.arguments = std::move(own), .input = std::string(sizeof(hooks::Mode), '\0')};
  command.is_hooked = subject.preloaded;
  for (const std::string& flag : flags) {
    command.arguments.push_back(flag);
    command.input.append(flag).push_back('\0');
  }
  command.input.push_back('\0');
  return command;
}

}  // namespace

// The exit status does not count, since `main` may check that its cases have run.
Listing list_cases(const Subject& subject, const TryProgram& try_program) {
  const Words& given = subject.program.arguments;
  const Arguments arguments = sort_arguments(given);
  if (!arguments.conflict.empty()) return for_conflict(subject.program, "GLib", arguments.conflict);
  Trial trial;
  std::string seed;
  const auto ask = [&](Words words) {
    Words flags{fmt::format("{}1", log_flag), "-l"};
    if (!seed.empty()) flags.push_back(seed);
    trial = try_program(with_flags(subject, std::move(words), flags));
    return listed_names(trial.out);
  };
  std::optional<Words> wanted = ask(given);
  if (wanted && std::ranges::any_of(*wanted, may_vary) && ask(given) != wanted) {
    seed = random_seed_flag();
    wanted = ask(given);
    if (ask(given) != wanted) return as_tap("the names of its cases change from one start to the next");
  }
  const std::optional<Words> all = wanted && arguments.unfiltered != given ? ask(arguments.unfiltered) : wanted;
  if (!wanted || !all) return unlisted(trial);
  // Such a program may check things in `main`.
  if (all->empty() && wanted->empty() && (!trial.exited || trial.exit_status != 0)) return as_written("");
  return {.dialect = seed, .cases = describe(*all, *wanted)};
}

std::vector<std::uint32_t> order_of(const Run& run) {
  std::vector<std::uint32_t> order(run.cases.size());
  std::iota(order.begin(), order.end(), 0);
  if (is_shuffled(run)) std::shuffle(order.begin(), order.end(), std::mt19937(run.shuffle_seed));
  return order;
}

Command command_to_run(const Subject& subject, const Run& run) {
  auto [own, flags] = selection_for(run);
  if (!run.dialect.empty()) flags.push_back(run.dialect);
  if (subject.preloaded) flags.push_back(fmt::format("{}{}", log_flag, journal::tap_descriptor));
  // The log turns TAP off, and --tap turns it on again. With -k, g_test_fail does not end the process.
  flags.insert(flags.end(), {"--tap", "-k"});
  Command command = with_flags(subject, std::move(own), flags);
  command.streams_report = subject.preloaded;
  command.merges_streams = !subject.preloaded && !subject.program.keep_output && run.cases.size() > 1;
  return command;
}

Words arguments_to_run(const Run& run) {
  auto [words, flags] = selection_for(run);
  words.insert(words.end(), flags.begin(), flags.end());
  if (!run.dialect.empty()) words.push_back(run.dialect);
  return std::move(words);
}

}  // namespace cordon::glib
