// Keeps a report from overwriting a file that is not a report. When the value of an option such as --json is
// forgotten, the option takes the next word, which is often a test program.
#pragma once

#include <filesystem>
#include <string_view>

namespace cordon {

// Empty when the file is absent, or the report of this option, such as "--json", may replace it.
std::string_view why_not_overwrite(const std::filesystem::path& file, std::string_view option);

}  // namespace cordon
