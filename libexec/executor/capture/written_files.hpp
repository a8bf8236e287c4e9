// Without the preload, a report that `main` has sent to a file of its own can be found only afterwards.
#pragma once

#include <filesystem>

#include "frameworks/framework.hpp"

namespace cordon {

// Gives the reader each file that lies directly in the folder, was written after `since`, and contains `mark`.
void read_written_files(const std::filesystem::path& folder, std::filesystem::file_time_type since,
                        std::string_view mark, ReportReader& reader);

// The time by the coarse clock that the kernel uses for files.
std::filesystem::file_time_type file_time_now();

}  // namespace cordon
