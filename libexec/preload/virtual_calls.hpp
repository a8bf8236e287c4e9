// Calls and diverts the virtual functions of a C++ framework's objects, without its headers. A slot is a position in an
// object's table: functions come in the order of their declaration, and a destructor takes two.
#pragma once

#include <cstddef>

#include "preload/detour.hpp"

namespace cordon::hooks {

inline void** table_of(const void* object) { return *static_cast<void** const*>(object); }

template <typename Result = void, typename... Arguments>
Result call_virtual(std::size_t slot, const void* object, Arguments... arguments) {
  return reinterpret_cast<Result (*)(const void*, Arguments...)>(table_of(object)[slot])(object, arguments...);
}

// Affects every object of that class. Returns what the slot held.
template <typename Function>
Function* replace_virtual(std::size_t slot, const void* object, Function* replacement) {
  void** const place = table_of(object) + slot;
  auto* const previous = reinterpret_cast<Function*>(*place);
  if (previous != replacement) overwrite(place, &replacement, sizeof replacement, false);
  return previous;
}

}  // namespace cordon::hooks
