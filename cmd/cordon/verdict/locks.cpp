#include "verdict/locks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "protocol/frames.hpp"

namespace cordon {
namespace {

using Holder = AwaitedLock::Holder;

constexpr std::size_t most_locks_named = 20;

// Two objects may each have a lock of the same name.
std::string lock_name(const AwaitedLock& lock, std::span<const Stack> stacks) {
  if (lock.name.empty()) return fmt::format("the lock at {:#x}", lock.address);
  const bool has_namesake = std::ranges::any_of(stacks, [&](const Stack& other) {
    return other.awaited.name == lock.name && other.awaited.address != lock.address;
  });
  return has_namesake ? fmt::format("{} ({:#x})", lock.name, lock.address) : lock.name;
}

// "thread 41 in post_entry (shop.cpp:24)"
std::string thread_and_place(const Stack& stack) {
  const std::vector<bool> foreign = foreign_frames(stack.frames);
  const auto own = std::find(foreign.begin(), foreign.end(), false);
  std::string text = fmt::format("thread {}", stack.thread);
  if (own == foreign.end()) return text;
  const Frame& frame = stack.frames[static_cast<std::size_t>(own - foreign.begin())];
  if (!frame.function.empty()) text += " in " + plain_name(frame.function);
  return frame.file.empty() ? text : fmt::format("{} ({}:{})", text, file_name(frame.file), frame.line);
}

// Null unless a living thread holds the lock for which this one waits.
const Stack* holder_for(const Stack& waiter, std::span<const Stack> stacks) {
  if (waiter.awaited.holder != Holder::thread) return nullptr;
  const auto found = std::ranges::find(stacks, waiter.awaited.holding_thread, &Stack::thread);
  return found != stacks.end() ? &*found : nullptr;
}

std::string holder_text(const Stack& waiter, std::span<const Stack> stacks) {
  const AwaitedLock& lock = waiter.awaited;
  const Stack* const holder = holder_for(waiter, stacks);
  if (holder == &waiter) return ", which it holds itself";
  if (holder != nullptr) return ", held by " + thread_and_place(*holder);
  switch (lock.holder) {
    case Holder::thread: return fmt::format(", held by thread {} of another process", lock.holding_thread);
    case Holder::exited_thread: return fmt::format(", held by thread {}, which has exited", lock.holding_thread);
    case Holder::readers: return ", which is held for reading";
    case Holder::unknown: break;
  }
  return {};
}

// Empty unless the thread is the first of a cycle of several.
std::string cycle_from(const Stack& first, std::span<const Stack> stacks) {
  std::string text = fmt::format("cycle: thread {}", first.thread);
  const Stack* waiter = &first;
  for (std::size_t length = 1; length <= stacks.size(); ++length) {
    const Stack* const holder = holder_for(*waiter, stacks);
    if (holder == nullptr || holder == waiter || holder < &first) break;
    text += fmt::format(" -> {} -> thread {}", lock_name(waiter->awaited, stacks), holder->thread);
    if (holder == &first) return text;
    waiter = holder;
  }
  return {};
}

}  // namespace

std::string describe_locks(std::span<const Stack> stacks) {
  std::vector<std::string> lines;
  std::size_t left_out = 0;
  for (const Stack& stack : stacks) {
    if (stack.awaited.address == 0) continue;
    // A thread that others wait for is never left out.
    const bool is_holder =
        std::ranges::any_of(stacks, [&](const Stack& one) { return one.awaited.holding_thread == stack.thread; });
    if (lines.size() >= most_locks_named && !is_holder) {
      ++left_out;
      continue;
    }
    lines.push_back(fmt::format("{} waits for {}{}", thread_and_place(stack), lock_name(stack.awaited, stacks),
                                holder_text(stack, stacks)));
  }
  if (left_out > 0) lines.push_back(fmt::format("and {} waiting for locks", counted(left_out, "more thread")));
  for (const Stack& stack : stacks) {
    if (std::string cycle = cycle_from(stack, stacks); !cycle.empty()) lines.push_back(std::move(cycle));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace cordon
