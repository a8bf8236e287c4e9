// How doctest forks at the case.
#pragma once

#include <memory>

#include "frameworks/registry.hpp"

namespace cordon::doctest {

std::unique_ptr<Registry> make_registry();

}  // namespace cordon::doctest
