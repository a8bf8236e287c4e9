#include "frameworks/framework.hpp"

#include <algorithm>
#include <array>

#include "isolation/text.hpp"

namespace cordon {

#define FRAMEWORK(id, ...) const Framework& id##_adapter();
#include "protocol/frameworks.def"
#undef FRAMEWORK

std::span<const Framework* const> frameworks() {
  static const std::array adapters{
#define FRAMEWORK(id, ...) &id##_adapter(),
#include "protocol/frameworks.def"
#undef FRAMEWORK
  };
  return adapters;
}

std::string_view Framework::name() const {
  return all_frameworks.at(static_cast<std::size_t>(std::ranges::find(frameworks(), this) - frameworks().begin())).name;
}

const Framework* framework_named(std::string_view name) {
  const auto found = std::ranges::find(frameworks(), name, &Framework::name);
  return found != frameworks().end() ? *found : nullptr;
}

bool runs_nothing(std::span<const ListedCase> cases) {
  return std::ranges::all_of(cases, [](const ListedCase& one) {
    return one.availability == Availability::filtered || one.availability == Availability::disabled;
  });
}

bool changes_variable(const Program& program, std::string_view variable) {
  return std::ranges::any_of(program.environment,
                             [&](std::string_view change) { return change.substr(0, change.find('=')) == variable; });
}

void fail_behind_shared_setup(std::span<const std::uint32_t> cases, const ProcessEnded& end, CaseLog& log) {
  const bool is_own_fault =
      end.ending == Ending::crashed || end.ending == Ending::timed_out || end.ending == Ending::exited;
  if (cases.empty() || !is_own_fault) return;
  for (const std::uint32_t index : cases.subspan(1)) {
    log.fail(index,
             {Failure::Kind::no_done, Stage::setup, "the set-up that it shares with other cases did not finish"});
    log.end_case(index, Outcome::failed, "");
  }
}

void Throw::explain(Failure& failure) const {
  if (frames.empty() || !failure.stacks.empty()) return;
  failure.stacks.push_back({type + " thrown", frames, type});
  if (!holds(failure.text, type)) failure.text += "\nits type: " + type;
}

}  // namespace cordon
