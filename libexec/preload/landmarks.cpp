// Forks at the case, in a framework whose landmarks the executor has named. It knows no framework.
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

#include "preload/case_edits.hpp"
#include "preload/detour.hpp"
#include "preload/preload.hpp"

namespace cordon::preload {
namespace {

using journal::Landmark;
using Role = Landmark::Role;
using Getter = std::uint64_t();
using AtExit = int(void*, void*, void*);

struct PlacedLandmark {
  Role role;
  void* address;
  hooks::Patch patch;
};

constinit std::array<PlacedLandmark, journal::CaseFork{}.landmarks.size()> placed_landmarks{};
bool is_past_landmark_fork = false;
bool is_forked_at_landmark = false;
std::uint64_t fixed_result = 0;
void* empty_destructor = nullptr;
AtExit* real_at_exit = nullptr;

std::uint64_t give_fixed_result() { return fixed_result; }

int register_unless_empty(void* function, void* argument, void* module) {
  return function == empty_destructor ? 0 : real_at_exit(function, argument, module);
}

void fork_at_landmark(std::uint64_t* arguments) {
  if (is_past_landmark_fork || !owns_journal()) return;
  is_past_landmark_fork = true;
  for (std::size_t index = 0; index < placed_landmarks.size(); ++index) {
    const auto& [role, address, patch] = placed_landmarks[index];
    std::uint64_t& value = shared->case_fork.landmarks[index].value;
    if (address == nullptr) continue;
    if (role == Role::variable) value = reinterpret_cast<std::uint64_t>(address);
    if (role == Role::getter) value = reinterpret_cast<Getter*>(address)();
    if (role == Role::fork_point) value = reinterpret_cast<std::uint64_t>(arguments);
    if (role > Role::fork_point && role <= Role::cleanup_begins) patch.restore();
  }
  is_forked_at_landmark = serve_forks();
  if (is_forked_at_landmark) take_edits();
}

// The next run would select the server's first case, and not this child's.
void refuse_second_run() {
  if (!is_forked_at_landmark || !owns_journal()) return;
  shared->state.began_second_run = 1;
  syscall(SYS_exit_group, EXIT_FAILURE);
}

void* enter_landmark(std::uint64_t* arguments, std::size_t index) {
  using enum journal::Edit::Span;
  const auto& [role, address, patch] = placed_landmarks[index];
  Landmark& landmark = shared->case_fork.landmarks[index];
  if (role == Role::constant && !landmark.was_entered) {
    patch.lift();
    fixed_result = reinterpret_cast<Getter*>(address)();
    patch.restore();
  }
  if (!is_past_landmark_fork || role == Role::constant) landmark.was_entered = true;
  if (role >= Role::draws_seed) return reinterpret_cast<void*>(give_fixed_result);
  patch.lift();
  if (role == Role::fork_point) fork_at_landmark(arguments);
  if (role == Role::run_begins) refuse_second_run();
  if (role == Role::case_begins) undo_edits(outside_case);
  if (role == Role::case_ends) make_edits(outside_case);
  if (role == Role::cleanup_begins) make_edits(at_cleanup);
  return address;
}

}  // namespace

void place_landmarks() {
  for (std::size_t index = 0; index < placed_landmarks.size(); ++index) {
    const Landmark& landmark = shared->case_fork.landmarks[index];
    if (landmark.role == Role::none) return;
    auto& [role, address, patch] = placed_landmarks[index];
    role = landmark.role;
    const std::span<std::byte> found = hooks::find_symbol(landmark.symbol.data());
    const bool is_diverted = role >= Role::fork_point && role != Role::empty_destructor;
    if (is_diverted && !patch.place(found, hooks::chosen_call(index, enter_landmark))) continue;
    address = found.data();
    if (role == Role::draws_seed) fixed_result = landmark.value;
    if (role == Role::empty_destructor) {
      empty_destructor = address;
      real_at_exit = hooks::replace_import("__cxa_atexit", register_unless_empty);
    }
  }
}

void give_up_without_landmarks() {
  for (const PlacedLandmark& landmark : placed_landmarks) {
    // The executor finds no values there, and has the case run in place.
    if (is_needed(landmark.role) && landmark.address == nullptr && !is_past_landmark_fork) {
      is_past_landmark_fork = true;
      serve_forks();
    }
  }
}

void follow_opened_report() {
  if (shared->settings.fork_point == journal::ForkPoint::at_report) fork_at_landmark(nullptr);
}

void follow_written_report() {
  if (shared->settings.fork_point == journal::ForkPoint::at_report) undo_edits(journal::Edit::Span::outside_case);
}

}  // namespace cordon::preload
