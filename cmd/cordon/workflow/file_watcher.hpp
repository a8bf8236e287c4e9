// Hears of changes to files, through inotify.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "isolation/descriptor.hpp"

namespace cordon {

// Paths are absolute, and need not exist. Everything throws std::system_error.
class FileWatcher {
 public:
  struct Changed {
    std::set<std::string> files;
    std::set<std::string> sources;  // in a tree
  };

  FileWatcher();

  // These take effect at the next refresh.
  void add_file(std::filesystem::path path);
  void add_entries_of(const std::filesystem::path& folder);
  // All below the folder, but for build folders, hidden files and editors' backups.
  void add_tree(const std::filesystem::path& folder) { trees_.insert(folder); }
  // These also find the folders that have been made since their last call.
  void refresh_files();
  void refresh_all();

  // What has changed since the last call. A source that has come and gone again is left out.
  Changed take();
  // Waits for a change, or until the time is over unless that is negative, and then until changes have stopped.
  Changed await(std::chrono::milliseconds most);

 private:
  struct Folder {
    std::set<std::string, std::less<>> names;
    bool is_whole = false;
    bool is_in_tree = false;
  };

  void watch(const std::filesystem::path& folder);
  void watch_tree(const std::filesystem::path& folder);
  // Returns whether an event that matters came in that time.
  bool read_events(std::chrono::milliseconds most);
  bool note(const std::filesystem::path& folder, const std::string& name, bool is_new);

  Descriptor events_;
  std::map<std::filesystem::path, Folder> folders_;
  std::set<std::filesystem::path> trees_;
  std::map<int, std::set<std::filesystem::path>> watches_;
  Changed changed_;
  std::set<std::string> created_;
};

}  // namespace cordon
