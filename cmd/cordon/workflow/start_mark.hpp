// A file beside the history, from the start of `cordon run` until the run is stored. If it remains, a run ended
// before it could be stored.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace cordon {

// Marks each history that a run with these words might belong to, even if they cannot be parsed.
// Returns the folders that had no mark yet.
std::vector<std::filesystem::path> mark_start(std::span<const std::string> words);
// False when it has one already, or cannot be written.
bool add_start_mark(const std::filesystem::path& state_folder);
void remove_start_marks(const std::vector<std::filesystem::path>& state_folders);
bool has_start_mark(const std::filesystem::path& state_folder);

}  // namespace cordon
