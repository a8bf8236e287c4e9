// How Catch2 forks at the case.
#pragma once

#include <memory>

#include "frameworks/catch2/names.hpp"
#include "frameworks/registry.hpp"

namespace cordon::catch2 {

std::unique_ptr<Registry> make_registry(Version version);

}  // namespace cordon::catch2
