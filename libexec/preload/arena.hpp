// Memory for hooks, which leave malloc alone because a test may count or mock it.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "preload/detour.hpp"

namespace cordon::hooks {

// All that it has made lasts as long as it does.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // Filled with zeros.
  template <typename Type>
  std::span<Type> make(std::size_t count) {
    return {static_cast<Type*>(take(data_, count * sizeof(Type))), count};
  }

  template <typename Type>
  Type* copy(const Type& value) {
    return std::construct_at(make<Type>(1).data(), value);
  }

  // For a callback that gets no context: a new function of at most one argument, which calls `function`.
  template <typename Callback, typename Result, typename First, typename Context>
  Callback* bind(Result (*function)(First, Context*), Context* context) {
    const Closure closure(reinterpret_cast<void*>(function), context);
    auto* const placed = static_cast<Closure*>(take(code_, sizeof closure));
    overwrite(placed, &closure, sizeof closure, true);
    return reinterpret_cast<Callback*>(&placed->entry);
  }

 private:
  struct Block {
    Block* earlier;
    std::size_t size;
  };
  struct Blocks {
    Block* latest = nullptr;
    std::size_t used = 0;
  };

  static void* take(Blocks& blocks, std::size_t size);

  Blocks data_;
  Blocks code_;
};

}  // namespace cordon::hooks
