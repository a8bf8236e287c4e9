// `cordon tell`: the calls of multi-process tests, for scripts.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/print.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "cli/verbs.hpp"
#include "isolation/descriptor.hpp"
#include "protocol/calling.hpp"
#include "workflow/calling_shell.hpp"

namespace cordon {
namespace {

using CallWords = std::span<const std::string>;

Duration time_from(const std::string& word) {
  const auto seconds = number_from<double>(word);
  return seconds && std::isfinite(*seconds) ? time_in_call(*seconds) : parse_duration(word);
}

std::int64_t count_from(const std::string& word) {
  if (const auto count = number_from<std::int64_t>(word)) return *count;
  throw UsageError(fmt::format("'{}' is not a whole number", word));
}

bool failed_from(const std::string& word) {
  if (word == "1" || word == "true" || word == "yes" || word == "failed") return true;
  if (word == "0" || word == "false" || word == "no" || word == "passed") return false;
  throw UsageError(fmt::format("'{}' does not say whether it failed: give 1 or 0, or true or false", word));
}

std::string joined(CallWords words) { return fmt::to_string(fmt::join(words, " ")); }

struct CallSyntax {
  std::string_view name;
  std::string_view usage;
  std::size_t words;
  bool takes_message;
  Call (*make)(CallWords);
};

constexpr std::array<CallSyntax, 10> known_calls{{
    {"identify", "NAME", 1, false, [](CallWords words) -> Call { return call::Identify{words[0]}; }},
    {"report-result", "NAME SECONDS FAILED [MESSAGE]", 3, true,
     [](CallWords words) -> Call {
       return ReportedResult{words[0], time_from(words[1]), failed_from(words[2]), joined(words.subspan(3))};
     }},
    {"fail", "MESSAGE", 0, true, [](CallWords words) -> Call { return call::Fail{joined(words)}; }},
    {"done", "", 0, false, [](CallWords) -> Call { return call::Done{}; }},
    {"teardown", "", 0, false, [](CallWords) -> Call { return call::Teardown{}; }},
    {"will-terminate", "SECONDS", 1, false,
     [](CallWords words) -> Call { return call::WillTerminate{time_from(words[0])}; }},
    {"set-test-point-count", "N", 1, false,
     [](CallWords words) -> Call { return call::SetTestPointCount{count_from(words[0])}; }},
    {"pass-test-point", "", 0, false, [](CallWords) -> Call { return call::PassTestPoint{}; }},
    {"put", "KEY VALUE", 2, false,
     [](CallWords words) -> Call {
       return call::Put{words[0], words[1]};
     }},
    {"get", "KEY", 1, false, [](CallWords words) -> Call { return call::Get{words[0]}; }},
}};

std::string usage_of(const CallSyntax& verb) {
  return fmt::format("cordon tell {}{}{}", verb.name, verb.usage.empty() ? "" : " ", verb.usage);
}

Call call_from(CallWords words) {
  if (words.empty()) throw UsageError("tell needs a verb; see cordon tell --help");
  const auto* const verb = std::ranges::find(known_calls, words[0], &CallSyntax::name);
  if (verb == known_calls.end())
    throw UsageError(fmt::format("tell has no verb '{}'; see cordon tell --help", words[0]));
  const std::size_t given = words.size() - 1;
  if (given < verb->words || (given > verb->words && !verb->takes_message)) {
    throw UsageError("expected " + usage_of(*verb));
  }
  return verb->make(words.subspan(1));
}

int tell(const Call& call) {
  try {
    const std::string value = place_call(call, ancestors_up_to_calling_shell());
    if (std::holds_alternative<call::Get>(call) && !write_all(STDOUT_FILENO, value + '\n')) {
      throw_system_error("writing the value");
    }
    return 0;
  } catch (const std::runtime_error& error) {
    print_err("cordon: {}\n", printable(error.what()));
    return 1;
  }
}

}  // namespace

// Its words are a test's own text, so none after the first is an option.
int tell_verb(const Invocation& invocation) {
  const CallWords words = invocation.words;
  if (invocation.inspect || (!words.empty() && (words[0] == "--help" || words[0] == "-h"))) {
    std::string calls;
    std::string names;
    for (const CallSyntax& verb : known_calls) {
      calls += fmt::format("  {}\n", usage_of(verb));
      names.append(names.empty() ? "" : "|").append(verb.name);
    }
    Syntax syntax;
    syntax.text("CALL", names, "Followed by its words, as above", {}).required = true;
    syntax.footer(calls);
    invocation.inspect ? invocation.inspect(syntax) : fmt::print("{}\n\n{}", invocation.summary, calls);
    return 0;
  }
  Call call;
  try {
    call = call_from(words);
  } catch (const UsageError& error) {
    if (!is_inside_test()) throw;
    // A script that ignores this command's status must not pass.
    print_err("cordon: {}\n", printable(error.what()));
    tell(call::Misuse{error.what()});
    return 2;
  }
  if (!is_inside_test()) {
    throw UsageError(fmt::format("tell works only inside a test that cordon runs: {} is not set", socket_variable));
  }
  return tell(call);
}

}  // namespace cordon
