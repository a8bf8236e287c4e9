#include "frameworks/qttest/commands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <sstream>

#include "frameworks/qttest/rows.hpp"
#include "isolation/text.hpp"
#include "preload/frameworks/qttest.hpp"
#include "preload/hook_messages.hpp"

namespace cordon::qttest {
namespace {

void add(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

// Qt ignores the older "-xml -o FILE" beside cordon's "-o FILE,FORMAT", so this gives it in the newer form.
// Nothing if the arguments have the newer form already.
std::optional<std::string> older_logger(const Program& program) {
  constexpr std::array formats{"-txt", "-csv", "-xml", "-lightxml", "-junitxml", "-xunitxml", "-teamcity", "-tap"};
  std::string file = "-";
  std::string format = "txt";
  bool is_wanted = program.keep_output;
  std::string_view previous;
  for (const std::string& word : program.arguments) {
    if (previous == "-o" && holds(word, ",")) return std::nullopt;
    if (previous == "-o") file = word;
    if (std::ranges::count(formats, word) > 0) format = word.substr(1);
    is_wanted |= previous == "-o" || std::ranges::count(formats, word) > 0;
    previous = word;
  }
  return is_wanted ? std::optional(file + "," + format) : std::nullopt;
}

Words without_functions(const Run& run) {
  const Dialect dialect = Dialect::parse(run.dialect);
  Words words;
  for (std::size_t place = 0; place < run.program.arguments.size(); ++place) {
    if (std::ranges::count(dialect.selecting, place) == 0) words.push_back(run.program.arguments[place]);
  }
  return words;
}

// By call of qExec.
std::map<std::uint32_t, Words> functions_of(const Run& run) {
  std::map<std::uint32_t, Words> functions;
  for (const Invocation& one : invocations_for(run))
    functions[one.call].push_back(one.tag.empty() ? one.function : one.function + ":" + one.tag);
  return functions;
}

// Gives the words to that call of qExec: through the hooks, or else on the command line.
void pass(Command& command, std::string_view call, const Words& words) {
  if (!command.is_hooked) return add(command.arguments, words);
  command.input.append(call).push_back('\0');
  for (const std::string& word : words) command.input.append(word).push_back('\0');
  command.input.push_back('\0');
}

// Qt's watchdog would end a slow case before cordon's timeout, and its crash handler would start gdb.
Command plain_command(const Subject& subject, Words arguments) {
  Command command{std::move(arguments), {"QTEST_DISABLE_STACK_DUMP=1"}};
  if (!subject.environment.get("QTEST_FUNCTION_TIMEOUT"))
    command.environment.push_back(fmt::format("QTEST_FUNCTION_TIMEOUT={}", INT32_MAX));
  return command;
}

void use_hooks(Command& command, hooks::Mode mode) {
  command.is_hooked = true;
  command.input.assign(reinterpret_cast<const char*>(&mode), sizeof mode);
}

}  // namespace

Dialect Dialect::parse(const std::string& text) {
  std::istringstream words(text);
  std::string kind;
  words >> kind;
  Dialect dialect{kind == "hooks"};
  for (std::size_t place = 0; words >> place;) dialect.selecting.push_back(place);
  return dialect;
}

std::string Dialect::text() const {
  return fmt::format("{} {}", is_hooked ? "hooks" : "flags", fmt::join(selecting, " "));
}

std::string conflict_in(const Words& arguments) {
  for (const std::string& word : arguments) {
    const auto refusal = [&](std::string_view advice) {
      return fmt::format("{} cannot be honoured; {}", word, advice);
    };
    if (word == "-functions" || word == "-datatags") return refusal("use `cordon list`");
    if (word == "-repeat") return refusal("use --repeat");
    if (word == "-help" || word == "--help" || word == "-callgrind" || word == "-perfcounterlist")
      return refusal("start the program yourself");
  }
  return {};
}

bool prints_own_report(const Program& program) {
  return older_logger(program).value_or("").starts_with("-,") ||
         std::ranges::any_of(program.arguments, [](const std::string& word) { return word.starts_with("-,"); });
}

Command command_to_list(const Subject& subject, std::uint32_t call, const std::string& flag) {
  Command command = plain_command(subject, subject.program.arguments);
  if (subject.preloaded) use_hooks(command, hooks::Mode::list);
  pass(command, std::to_string(call), {flag});
  return command;
}

Command command_to_run(const Subject& subject, const Run& run) {
  const Dialect dialect = Dialect::parse(run.dialect);
  Command command = plain_command(subject, without_functions(run));
  command.streams_report = true;
  if (dialect.is_hooked) use_hooks(command, hooks::Mode::run_selected);
  Words flags{"-nocrashhandler", "-o", subject.report_path + ",xml"};
  if (const auto logger = older_logger(subject.program)) add(flags, {"-o", *logger});
  if (run.whole_program && dialect.selecting.empty() && run.shuffle_seed == 0) {
    pass(command, any_call, flags);
    return command;
  }
  for (auto& [call, words] : functions_of(run)) {
    add(words, flags);
    pass(command, std::to_string(call), words);
  }
  return command;
}

Command command_for_person(const Subject& subject, const Run& run) {
  const auto [call, words] = *functions_of(run).begin();
  Command command{without_functions(run)};
  add(command.arguments, words);
  // Only QTEST_MAIN is known to have one object.
  if (Dialect::parse(run.dialect).is_hooked && (call > 0 || !subject.image.links_symbol("setMainSourcePath")))
    command.environment = {"LD_PRELOAD=" + subject.preload_list,
                           fmt::format("{}=qttest:{}:", hooks::case_variable, call)};
  return command;
}

}  // namespace cordon::qttest
