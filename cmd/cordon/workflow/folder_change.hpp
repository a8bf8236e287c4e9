// Makes the folder of a stored run the current one for a while.
#pragma once

#include <filesystem>
#include <string_view>

#include "history/lookup.hpp"

namespace cordon {

class FolderChange {
 public:
  // Throws UsageError, which ends with `advice`.
  explicit FolderChange(const std::filesystem::path& folder, std::string_view advice = {}) {
    enter_folder_of_run(folder, advice);
  }
  FolderChange(const FolderChange&) = delete;
  FolderChange& operator=(const FolderChange&) = delete;
  ~FolderChange() {
    std::error_code removed;
    std::filesystem::current_path(before_, removed);
  }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
};

}  // namespace cordon
