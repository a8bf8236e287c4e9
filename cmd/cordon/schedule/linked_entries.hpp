// For --changed: the entries that must run because of others, to which fixtures or DEPENDS link them. No I/O.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/entry.hpp"

namespace cordon {

// By entry: whether it has a fixture, follows another entry, or is followed by one.
std::vector<bool> linked_entries(std::span<const Entry> entries);

// By entry: why all its cases must run, or nothing. `changed` says which have a case that runs for its own sake.
std::vector<std::string> reasons_from_links(std::span<const Entry> entries, std::vector<bool> changed);

}  // namespace cordon
