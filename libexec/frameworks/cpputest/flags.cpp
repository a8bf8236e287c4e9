#include "frameworks/cpputest/flags.hpp"

#include <re2/re2.h>

#include <map>

#include "isolation/text.hpp"

namespace cordon::cpputest {
namespace {

using Flags = std::vector<std::string>;

// The kernel limits the size of all arguments together, to 2 MiB as a rule.
constexpr std::size_t most_selected_together = 10'000;

// A case runs if any filter lets it through, so the user's would add to cordon's.
Flags without_filters(const Flags& arguments) {
  static const RE2 filter(R"((?s)(?:-x?s?[gnt]|(?:IGNORE_)?TEST\()(.*))", RE2::Latin1);
  Flags others;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (std::string value; !RE2::FullMatch(arguments[index], filter, &value)) {
      others.push_back(arguments[index]);
    } else if (value.empty()) {
      ++index;
    }
  }
  return others;
}

std::string output_with(Flags arguments, const Flags& more, const TryProgram& try_program) {
  arguments.insert(arguments.end(), more.begin(), more.end());
  const Trial trial = try_program({std::move(arguments)});
  return trial.exited ? trial.out : "";
}

std::string group_of(const CaseId& id) { return id.name.substr(0, id.name.find('.')); }
std::string own_name_of(const CaseId& id) { return id.name.substr(id.name.find('.') + 1); }

// The listing has no newline at its end, so it is trusted only as the last thing that is printed.
std::vector<std::string> listed_names(const Flags& arguments, const TryProgram& try_program) {
  static const RE2 one_name(R"(([^ .]+\.[^ ]+)(?: |$))", RE2::Latin1);
  const std::string out = output_with(arguments, {"-ln"}, try_program);
  const std::string last_line = out.substr(out.rfind('\n') + 1);
  re2::StringPiece rest = last_line;
  std::vector<std::string> names;
  for (std::string name; RE2::Consume(&rest, one_name, &name);) names.push_back(name);
  if (!rest.empty()) names.clear();
  return names;
}

}  // namespace

std::optional<std::vector<ListedCase>> list_by_flags(const Program& program, const TryProgram& try_program) {
  const std::vector<std::string> names = listed_names(program.arguments, try_program);
  if (names.empty()) return std::nullopt;
  const Flags others = without_filters(program.arguments);
  // No case can have this name.
  const std::string empty_run = output_with(others, {"-v", "-sn", "?"}, try_program);
  if (!holds(empty_run, " tests, 0 ran, ") || holds(empty_run, "##teamcity")) return std::nullopt;

  // Groups and names are filtered apart, so several cases can be selected exactly only by names that no others have.
  std::map<std::string, std::size_t> namesakes;
  for (const std::string& name : others == program.arguments ? names : listed_names(others, try_program))
    ++namesakes[own_name_of({name})];
  std::vector<ListedCase> cases;
  for (const std::string& name : names) {
    const bool can_share = namesakes[own_name_of({name})] == 1 && names.size() <= most_selected_together;
    cases.push_back({{name}, can_share ? Availability::runnable : Availability::runs_alone});
  }
  return cases;
}

Flags flags_to_run(const Program& program, const Run& run) {
  if (run.whole_program) return program.arguments;
  Flags flags = without_filters(program.arguments);
  if (run.cases.size() == 1) flags.insert(flags.end(), {"-sg", group_of(run.cases.front())});
  for (const CaseId& id : run.cases) flags.insert(flags.end(), {"-sn", own_name_of(id)});
  return flags;
}

}  // namespace cordon::cpputest
