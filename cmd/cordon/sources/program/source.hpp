// A test program that is named on the command line.
#pragma once

#include "sources/test_source.hpp"

namespace cordon {

extern const SourceKind program_source;

}  // namespace cordon
