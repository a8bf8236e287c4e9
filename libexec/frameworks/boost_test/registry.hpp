// How Boost.Test forks at the case.
#pragma once

#include <memory>

#include "frameworks/registry.hpp"

namespace cordon::boost_test {

// A server's filter is padded to this size with slashes, which Boost ignores, to make room for each child's filter.
inline constexpr std::size_t server_filter_size = 512;
std::string server_filter(const CaseId& first);

std::unique_ptr<Registry> make_registry();

}  // namespace cordon::boost_test
