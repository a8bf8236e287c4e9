// The file system as a sandbox shows it: read-only, except for open paths and for layers (overlays) that are discarded.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "isolation/descriptor.hpp"

namespace cordon {

// For a process that has its own mount namespace, and itself sees this view. Throws std::system_error.
class FileView {
 public:
  enum class Place : std::uint8_t {
    layer,        // shows the machine's files, and takes writes
    empty_layer,  // takes writes
    open,         // writes reach the machine
  };
  using Plan = std::map<std::filesystem::path, Place>;  // by canonical path

  // Mounts a new /proc, and calls `adjust_kernel` while the settings in it can still be written.
  explicit FileView(const std::function<void()>& adjust_kernel);

  // A file that can be written, but not removed.
  std::filesystem::path add_file(const std::string& name);
  void mount_message_queues();
  // Mounts the machine's files a second time, writable, at `door`. No listing of a folder shows that path.
  void set_door(bool open);
  static constexpr const char* door = "/dev/cordon/door/machine";

  void arrange(Plan plan);
  [[nodiscard]] const Plan& plan() const { return plan_; }

  [[nodiscard]] bool has_writes() const;
  // The memory that all writes take.
  [[nodiscard]] std::uint64_t layer_bytes() const;
  // Each file goes under `folder`, by its whole path.
  void copy_writes(const std::filesystem::path& folder) const;
  // Mounts fresh layers. With `keeps_first`, the first ones stay mounted beneath: a process has their files mapped,
  // and unmounting them would lose those files' paths.
  void renew(bool keeps_first);
  [[nodiscard]] bool is_stacked() const { return stack_.size() > 1; }

 private:
  struct Layer {
    std::filesystem::path target;
    std::filesystem::path writes;
    Descriptor handle;  // of that folder
    struct stat untouched;
  };
  struct Generation {
    std::filesystem::path folder;
    std::vector<std::filesystem::path> roots;  // the mounts that hold the others
    std::vector<Layer> layers;
    bool has_own_writes = false;  // it holds mount points, which would hide a test's writes
  };

  [[nodiscard]] std::filesystem::path original(const std::filesystem::path& path) const;
  void build_devices();
  void lay();
  void add_layer(Generation& generation, const std::filesystem::path& target, Place place);
  void copy_entries(Generation& generation, const std::filesystem::path& folder);
  void drop_down_to(std::size_t count);

  std::vector<std::filesystem::path> mount_points_;  // the machine's
  Descriptor store_;                                 // a tmpfs that /dev hides: the machine's tree, and all writes
  bool door_is_open_ = false;
  Plan plan_;
  std::vector<Generation> stack_;
  std::size_t generations_made_ = 0;
};

}  // namespace cordon
