// How GoogleTest forks at the case.
#pragma once

#include <memory>

#include "frameworks/registry.hpp"

namespace cordon::gtest {

std::unique_ptr<Registry> make_registry();

}  // namespace cordon::gtest
