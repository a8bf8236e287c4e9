// Which files a report may take the place of. An option without its value takes the next word, which is often a test.
#pragma once

#include <filesystem>
#include <string_view>

namespace cordon {

// Empty when the file is absent, or the report of this option, such as "--json", may replace it.
std::string_view why_not_replaceable(const std::filesystem::path& file, std::string_view option);

}  // namespace cordon
