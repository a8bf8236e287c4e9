#include "sources/case_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/quantities.hpp"
#include "base/usage_error.hpp"

namespace cordon {
namespace {
namespace parsers {

using Parser = CaseOption::Parser;
using Root = const std::filesystem::path&;

constexpr std::uint32_t most_attempts = 1'000'000;
constexpr std::uint32_t most_processes = 1'000'000;

// `parse` reads the flag's text. `read` reads the key, and returns nothing if that is absent.
template <auto... path>
Parser field(auto parse, auto read) {
  return {[=](const std::string& text, PolicyChange& into) { into.edit<path...>() = parse(text); },
          [=](Section& section, std::string_view key, Root /*root*/, PolicyChange& into) {
            if (const auto value = read(section, key)) into.edit<path...>() = *value;
          }};
}

template <auto... path>
Parser boolean(bool set_by_flag = true) {
  return field<path...>([=](const std::string& /*none*/) { return set_by_flag; }, std::mem_fn(&Section::flag));
}

template <auto... path>
Parser duration() {
  return field<path...>(parse_duration, std::mem_fn(&Section::duration));
}

template <auto... path>
Parser size(std::uint64_t (*parse)(std::string_view)) {
  return field<path...>(parse, [=](Section& section, std::string_view key) { return section.size(key, parse); });
}

template <auto... path>
Parser number(std::uint32_t least, std::uint32_t most) {
  return field<path...>(
      [=](const std::string& text) { return static_cast<std::uint32_t>(number_in(text, least, most)); },
      [=](Section& section, std::string_view key) { return section.number(key, least, most); });
}

Parser repeat() { return {parse_repeat, number<&Policy::repeat>(1, most_attempts).from_config}; }

template <auto member, typename Value>
Parser choice(std::vector<std::pair<std::string_view, Value>> choices) {
  std::vector<std::string_view> words;
  words.reserve(choices.size());
  for (const auto& [word, value] : choices) words.push_back(word);
  const auto parse = [=](const std::string& text) {
    for (const auto& [word, value] : choices) {
      if (word == text) return value;
    }
    throw UsageError(fmt::format("'{}' is not one of {}", text, fmt::join(words, "|")));
  };
  return field<member>(parse, [=](Section& section, std::string_view key) {
    const auto word = section.text(key);
    if (word && std::ranges::count(words, *word) == 0) {
      section.refuse(key,
                     fmt::format("expected {} or {}", fmt::join(words.begin(), words.end() - 1, ", "), words.back()));
    }
    return word ? std::optional(parse(*word)) : std::nullopt;
  });
}

Parser isolation() {
  return choice<&Policy::isolation, Isolation>(
      {{"case", Isolation::per_case}, {"batch", Isolation::batch}, {"program", Isolation::program}});
}

Parser tracing() {
  return choice<&Policy::tracing, Tracing>({{"start", Tracing::from_start}, {"late", Tracing::late}});
}

Parser sandbox_mode() {
  Parser parser = field<&Policy::sandbox>(
      [](const std::string& word) {
        if (word == "on") return SandboxMode::on;
        if (word == "best-effort") return SandboxMode::best_effort;
        if (word == "off") return SandboxMode::off;
        throw UsageError(fmt::format("'{}' is not one of on|best-effort|off", word));
      },
      [](Section& section, std::string_view key) -> std::optional<SandboxMode> {
        if (section.holds_flag(key)) return section.flag(key) == true ? SandboxMode::on : SandboxMode::off;
        const auto word = section.text(key);
        if (word && word != "best-effort") section.refuse(key, "expected true, false or \"best-effort\"");
        return word ? std::optional(SandboxMode::best_effort) : std::nullopt;
      });
  parser.bare_value = "on";
  return parser;
}

Parser writable_paths() {
  return {[](const std::string& text, PolicyChange& into) {
            if (text.empty()) throw UsageError("the path is empty");
            into.edit<&Policy::sandbox_writable>().push_back(std::filesystem::absolute(text));
          },
          [](Section& section, std::string_view key, Root root, PolicyChange& into) {
            for (const std::string& path : section.texts(key).value_or(std::vector<std::string>())) {
              if (path.empty()) section.refuse(key, "a path is empty");
              into.edit<&Policy::sandbox_writable>().push_back(root / path);
            }
          },
          true};
}

Parser quarantine() {
  return field<&Policy::quarantine>(std::identity(), [](Section& section, std::string_view key) {
    auto reason = section.text(key);
    if (reason == "") section.refuse(key, "it must give a reason");
    return reason;
  });
}

Parser locks() {
  return field<&Policy::claims, &Claims::locks>([](const std::string& name) { return std::vector{name}; },
                                                std::mem_fn(&Section::texts));
}

}  // namespace parsers
}  // namespace

std::span<const CaseOption> case_options() {
  using namespace parsers;
  using Group = CaseOption::Group;
  // Within a group, the order is that of the help.
  static const std::vector<CaseOption> table{
      {"sandbox", sandbox_mode(), Group::sandbox, "--sandbox", "on|best-effort|off",
       "Confine each case; alone it means on, and a value needs ="},
      {"sandbox_write", writable_paths(), Group::sandbox, "--sandbox-write", "PATH",
       "Allow writes to this folder, file, socket or device"},
      {"sandbox_network", boolean<&Policy::sandbox_network>(), Group::sandbox, "--sandbox-network", "",
       "Use the machine's network"},
      {"memory", size<&Policy::limits, &Limits::memory>(parse_memory), Group::sandbox, "--memory", "SIZE",
       "Memory limit for each case and its children, such as 512M; 0 for none"},
      {"cpu_time", duration<&Policy::limits, &Limits::cpu_time>(), Group::sandbox, "--cpu-time", "TIME",
       "Processor time limit for each case and its children"},
      {"processes", number<&Policy::limits, &Limits::processes>(0, most_processes), Group::sandbox, "--processes", "N",
       "The most processes and threads that a case may have at once"},
      {"file_size", size<&Policy::limits, &Limits::file_size>(parse_size), Group::sandbox, "--file-size", "SIZE",
       "The largest file that a case may write"},
      {"timeout", duration<&Policy::timeout>(), Group::selection, "--timeout", "TIME",
       "For each case, such as 90s; 0 for none (default: 5m)"},
      {"grace", duration<&Policy::grace>(), Group::timeouts, "--grace", "TIME",
       "From SIGTERM to SIGKILL (default: 2s)"},
      {"retries", number<&Policy::retries>(0, most_attempts), Group::running, "--retries", "N",
       "Up to N more attempts; a case that passes on one is flaky"},
      {"fail_on_flaky", boolean<&Policy::fails_on_flaky>(), Group::running, "--fail-on-flaky", "",
       "Exit with 1 if a case passes only on a retry"},
      {"repeat", repeat(), Group::running, "--repeat", "N",
       "N attempts, reported by the worst; or until-fail:N, until-pass:N, after-timeout:N"},
      {"values", boolean<&Policy::shows_values>(false), Group::running, "--no-values", "",
       "Leave the values of arguments and locals out of stacks"},
      {"slots", number<&Policy::claims, &Claims::slots>(1, most_jobs)},
      {"attach", tracing(), Group::launching, "--attach", "start|late",
       "When to attach for stacks; late suits tests that use a debugger"},
      {"share_setup", boolean<&Policy::shares_setup>(), Group::launching, "--share-setup", "",
       "Run a GoogleTest suite's set-up once per slot, and fork its cases from there"},
      {"expect_failure", boolean<&Policy::expects_failure>()},
      {"always_run", boolean<&Policy::always_runs>()},
      {"quarantine", quarantine()},
      {"locks", locks()},
      {"isolate", isolation(), Group::isolation, "--isolate", "case|batch|program",
       "What one process runs (default: case; older frameworks share one until a case ends it)"},
  };
  return table;
}

void parse_repeat(std::string_view text, PolicyChange& into) {
  const std::size_t colon = text.find(':');
  const std::string_view mode = colon == std::string_view::npos ? "" : text.substr(0, colon);
  const auto count =
      static_cast<std::uint32_t>(number_in(mode.empty() ? text : text.substr(colon + 1), 1, parsers::most_attempts));
  if (mode.empty() || mode == "until-fail") {
    into.edit<&Policy::repeat>() = count;
    into.edit<&Policy::repeats_until_failure>() = !mode.empty();
  } else if (mode == "until-pass" || mode == "after-timeout") {
    into.edit<&Policy::retries>() = count - 1;
    into.edit<&Policy::retries_only_timeouts>() = mode == "after-timeout";
  } else {
    throw UsageError(fmt::format("'{}' is not one of until-fail, until-pass and after-timeout", mode));
  }
}

}  // namespace cordon
