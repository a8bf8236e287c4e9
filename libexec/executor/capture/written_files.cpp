#include "executor/capture/written_files.hpp"

#include <chrono>
#include <ctime>

#include "isolation/descriptor.hpp"
#include "isolation/text.hpp"
#include "preload/journal.hpp"

namespace cordon {

void read_written_files(const std::filesystem::path& folder, std::filesystem::file_time_type since,
                        std::string_view mark, ReportReader& reader) {
  constexpr std::uintmax_t largest_report = std::uintmax_t{64} << 20;
  std::error_code error;
  std::uint32_t count = 0;
  for (std::filesystem::directory_iterator file(folder, error);
       file != std::filesystem::directory_iterator() && count < journal::most_copied_files; file.increment(error)) {
    if (!file->is_regular_file(error) || file->last_write_time(error) < since) continue;
    const std::string text = file->file_size(error) <= largest_report ? read_file(file->path()).value_or("") : "";
    if (!text.empty() && holds(text, mark)) reader.on_file(count++, text);
  }
}

std::filesystem::file_time_type file_time_now() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return std::chrono::file_clock::from_sys(std::chrono::sys_seconds(std::chrono::seconds(now.tv_sec)) +
                                           std::chrono::nanoseconds(now.tv_nsec));
}

}  // namespace cordon
