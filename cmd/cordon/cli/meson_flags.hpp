// The flags that `meson test` has and cordon otherwise would not.
#pragma once

#include "cli/arguments.hpp"

namespace cordon {

// Also refuses the others, and says what to use instead.
void add_meson_flags(Syntax& verb, Arguments& into);

// -C is ctest's configuration, unless it names a Meson build folder.
void take_meson_folder(Arguments& arguments);

}  // namespace cordon
