// Makes entries of Meson's tests, with the rules of `meson test`.
#pragma once

#include <span>

#include "sources/meson/listing.hpp"
#include "sources/test_source.hpp"

namespace cordon::meson {

SourceContents contents_for(std::span<const TestRecord> tests, const SourceOptions& options);

}  // namespace cordon::meson
