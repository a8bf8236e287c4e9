// A cordon.toml as a source of tests.
#pragma once

#include "sources/test_source.hpp"

namespace cordon {

extern const SourceKind config_source;

}  // namespace cordon
