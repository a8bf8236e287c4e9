// What a test has done with each path, and the state in which it first found it.
#pragma once

#include <map>
#include <string>

#include "isolation/inputs/file_states.hpp"

namespace cordon {

struct RecordedInputs {
  std::string list;
  std::string doubt;  // as in a Footprint
};

// It is told of each call before the kernel carries it out, and never learns whether the call succeeded.
class UseLog {
 public:
  explicit UseLog(FileStates& states) : states_(&states) {}

  // Call this first, whenever the test comes upon a path. Returns whether the test has made what is there.
  bool meet(const std::string& path, const FileFacts& facts);
  void note(Use use, const std::string& path, const FileFacts& facts);
  // The test learns when the file was last written. make and Python's cache of modules take that time for the contents,
  // so the file counts as read, unless the test goes on to write it.
  void note_inspected(const std::string& path, const FileFacts& facts);
  // The test opens it to read and to write. On tmpfs, a write through a mapping leaves the file's times as they were,
  // so the contents are read at once.
  void note_read_and_written(const std::string& path, const FileFacts& facts);
  // The test tries to put something new there, or to remove it.
  void note_replaced(const std::string& path, const FileFacts& facts);
  // For a file of the test's own. If it has overwritten an older one, it has the mode of that.
  void note_kept_mode(const std::string& path);
  // The first one counts.
  void doubt(std::string why);

  // Reads the files that the test has read.
  RecordedInputs finish() &&;

 private:
  struct Path {
    FileFacts first;
    std::map<Use, std::string> states;
    bool is_inspected = false;
    bool was_read_at_once = false;
    bool is_replaced = false;
    bool is_own = false;
  };

  void doubt_changed(const std::string& path) { doubt(path + " changed while it ran"); }

  FileStates* states_;
  std::map<std::string, Path> paths_;
  off_t bytes_read_at_once_ = 0;
  std::string doubt_;
};

}  // namespace cordon
