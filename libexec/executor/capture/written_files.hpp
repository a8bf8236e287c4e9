// Without the preload, a report that `main` has sent to a file of its own can be found only afterwards.
#pragma once

#include <filesystem>

#include "frameworks/framework.hpp"

namespace cordon {

// Gives the reader the files that have been written directly in the folder since then, and hold `mark`.
void read_written_files(const std::filesystem::path& folder, std::filesystem::file_time_type since,
                        std::string_view mark, ReportReader& reader);

// By the coarse clock that stamps files.
std::filesystem::file_time_type file_time_now();

}  // namespace cordon
