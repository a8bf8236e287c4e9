// Finds out, before an exception is thrown, how a frame would catch it. It reads the tables that compilers write for
// the C++ runtime, as the Itanium ABI describes them.
#pragma once

#include <cstdint>

namespace cordon::preload {

// The start of a std::type_info.
struct TypeInfo {
  const void* table;
  const char* name;
};

enum class Catch : std::uint8_t {
  none,
  by_type,   // the code expects this exception
  anything,  // `...` or std::exception, as a test framework catches what nobody expected
};

// `table` is the frame's language-specific data, and `offset` that of its call from the start of its function.
Catch catch_in(const void* table, std::uintptr_t offset, const TypeInfo* thrown);

}  // namespace cordon::preload
