#include "executor/launch/preload_settings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

namespace cordon {
namespace {

// False when they do not fit.
template <std::size_t Capacity>
bool store(journal::Strings<Capacity>& place, const std::vector<std::string>& strings) {
  place.size = 0;
  for (const std::string& text : strings) {
    if (place.size + text.size() >= Capacity) return false;
    std::copy_n(text.c_str(), text.size() + 1, &place.bytes.at(place.size));
    place.size += static_cast<std::uint32_t>(text.size() + 1);
  }
  return true;
}

}  // namespace

void add_preload(Slot& slot, const LaunchPlan& plan, journal::ForkPoint fork_point, Environment& environment,
                 SpawnPlan& spawn) {
  journal::Journal& journal = slot.channels.journal();
  journal.settings = {.executor = getpid(),
                      .server_socket = slot.server ? slot.server->its_socket() : -1,
                      .fork_point = fork_point,
                      .sanitized = plan.known.sanitized,
                      .call_for_stacks = !plan.traces(),
                      .place_output = plan.places_output(),
                      .reenters_folder = slot.active_sandbox != nullptr && slot.active_sandbox->has_namespaces(),
                      .memory_limit = slot.limits.memory,
                      .copies_files = plan.command.file_copying != FileCopying::never,
                      .copies_files_always = plan.command.file_copying == FileCopying::always,
                      .lists_gtest = plan.command.lists_gtest};
  if (fork_point == journal::ForkPoint::none) journal.case_fork = {};  // a server has been given its own
  if (plan.command.streams_report) {
    slot.channels.report().path().copy(journal.settings.tapped_file.data(), journal.settings.tapped_file.size() - 1);
  }
  if (plan.command.is_hooked) {
    journal::Settings& settings = journal.settings;
    plan.framework.name().copy(settings.hooked_framework.data(), settings.hooked_framework.size() - 1);
    slot.channels.input().path().copy(settings.hook_input.data(), settings.hook_input.size() - 1);
  }
  spawn.inherited = {slot.channels.journal_descriptor()};
  if (slot.server) spawn.inherited.push_back(slot.server->its_socket());

  const auto apply_until_restored = [&](const std::vector<std::string>& changes, auto& restore_list) {
    std::vector<std::string> restorers;
    restorers.reserve(changes.size());
    for (const std::string& change : changes)
      restorers.push_back(environment.restorer(change.substr(0, change.find('='))));
    if (!store(restore_list, restorers)) throw std::length_error("LD_PRELOAD is too long");
    environment.apply(changes);
  };
  apply_until_restored({"LD_PRELOAD=" + plan.known.preload_list(slot.preload),
                        fmt::format("{}={}", journal::descriptor_variable, slot.channels.journal_descriptor())},
                       journal.restore_at_load);
  apply_until_restored(plan.command.startup_environment, journal.restore_at_main);
}

bool store_command_for_fork(journal::Journal& journal, const LaunchPlan& plan) {
  return store(journal.arguments, plan.known.command_line(plan.command.arguments)) &&
         store(journal.environment, plan.command.case_environment);
}

}  // namespace cordon
