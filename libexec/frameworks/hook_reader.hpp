// Reads what the hooks of any framework report.
#pragma once

#include <optional>

#include "frameworks/hooked.hpp"
#include "preload/hook_messages.hpp"

namespace cordon {

struct HookEvent : hooks::Event {
  std::string_view file;
  std::string_view text;
};

// Takes it from the front. Nothing if no whole event is there.
std::optional<HookEvent> take_hook_event(std::string_view& report);

std::unique_ptr<ReportReader> read_hook_events(const HookedFramework& framework, const Run& run, bool is_self_listing,
                                               CaseLog& log);

}  // namespace cordon
