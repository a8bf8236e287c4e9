#include "preload/hooks.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <span>

#include "preload/preload.hpp"

namespace cordon::hooks {

// Null for a framework that has no hooks.
#define FRAMEWORK(id, ...) [[gnu::weak, gnu::visibility("hidden")]] bool hook_##id();
#include "protocol/frameworks.def"
#undef FRAMEWORK

namespace {

using preload::shared;

Mode mode = Mode::run_all;
std::span<Selected> selection;
std::uint32_t unselected = 0;
bool is_in_place = false;

bool install(std::string_view framework) {
#define FRAMEWORK(id, ...) \
  if (framework == #id) return hook_##id != nullptr && hook_##id();
#include "protocol/frameworks.def"
#undef FRAMEWORK
  return false;
}

// One record, so that the reports of two threads cannot mix.
void send(Event event, std::string_view text = {}, Place place = {}) {
  constexpr std::size_t longest_file = 1024;
  std::array<char, std::size_t{1} << 14> bytes;
  const std::string_view file = place.file != nullptr ? place.file : "";
  event.line = place.line;
  event.file_size = static_cast<std::uint32_t>(std::min(file.size(), longest_file));
  event.text_size = static_cast<std::uint32_t>(std::min(text.size(), bytes.size() - sizeof event - longest_file));
  char* end = std::copy_n(reinterpret_cast<const char*>(&event), sizeof event, bytes.data());
  end = std::copy_n(text.data(), event.text_size, std::copy_n(file.data(), event.file_size, end));
  preload::append(journal::Record::Kind::report, bytes.data(), static_cast<std::size_t>(end - bytes.data()));
}

std::uint32_t index_of(std::string_view name) {
  const std::uint64_t digest = digest_of(name);
  const auto find = [&](std::uint64_t match) {
    return std::partition_point(selection.begin(), selection.end(), [&](const Selected& one) {
      return one.name_digest < digest || (one.name_digest == digest && one.match < match);
    });
  };
  const auto first = find(0);
  if (first == selection.end() || first->name_digest != digest) return no_case;
  const std::uint64_t match = first->offers++;
  const auto found = find(match);
  return found != selection.end() && found->name_digest == digest && found->match == match ? found->index : no_case;
}

}  // namespace

bool is_listing() { return mode == Mode::list; }

std::uint32_t offer_case(std::string_view name, Place place, Listed listed) {
  if (is_listing() && !preload::owns_journal()) shared->state.has_cases_in_child = 1;
  std::uint32_t index = index_of(name);
  if (index != no_case || mode == Mode::run_selected) return index;
  if (!is_listing() && listed == Listed::runnable) index = static_cast<std::uint32_t>(selection.size()) + unselected++;
  send({.kind = Event::Kind::listed, .listed = listed, .index = index}, name, place);
  return index;
}

void begin_run() { send({Event::Kind::run_began}); }

void end_run() { send({Event::Kind::run_ended}); }

void start_case(std::uint32_t index) { send({.kind = Event::Kind::started, .index = index}); }

void await_shared_setup(std::uint32_t index) { send({.kind = Event::Kind::awaits_setup, .index = index}); }

void enter_stage(Stage stage) { send({.kind = Event::Kind::entered_stage, .stage = stage}); }

void fail_case(std::uint32_t index, Cause cause, Stage stage, std::string_view text, Place place) {
  if (cause == Cause::exception && shared != nullptr) preload::report_caught_exception();
  send({.kind = Event::Kind::failed, .cause = cause, .stage = stage, .index = index}, text, place);
}

void end_case(std::uint32_t index) { send({.kind = Event::Kind::ended, .index = index}); }

void skip_case(std::uint32_t index, std::string_view reason, Place place) {
  send({.kind = Event::Kind::skipped, .index = index}, reason, place);
}

}  // namespace cordon::hooks

namespace cordon::preload {

void install_hooks() {
  const std::string_view framework = shared->settings.hooked_framework.data();
  hooks::is_in_place = !framework.empty() && hooks::install(framework);
}

void read_hook_selection() {
  using namespace hooks;
  if (shared->settings.hooked_framework.front() == '\0') return;
  const std::span<std::byte> input = map_file(shared->settings.hook_input.data());
  // Without hooks, a listing would run the cases. Its end before `main` makes the adapter do without them.
  if (!is_in_place || input.size() < sizeof mode) syscall(SYS_exit_group, EXIT_FAILURE);
  mode = *reinterpret_cast<const Mode*>(input.data());
  selection = {reinterpret_cast<Selected*>(input.data() + sizeof mode), input.size() / sizeof(Selected)};
}

void select_case_from_environment() {
  using namespace hooks;
  const char* const request = getenv(case_variable);
  const char* const colon = request != nullptr ? strchr(request, ':') : nullptr;
  if (colon == nullptr) return;
  char* name = nullptr;
  const auto match = static_cast<std::uint32_t>(strtoul(colon + 1, &name, 10));
  // A debugger or a wrapper that gets the variable has nothing to hook, and passes it on.
  if (*name != ':' || !install({request, colon})) return;
  static Selected only;
  only = {digest_of(name + 1), match};
  selection = {&only, 1};
  mode = Mode::run_selected;
  unsetenv(case_variable);
}

}  // namespace cordon::preload
