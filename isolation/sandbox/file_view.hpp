// The file system as a sandbox shows it: read-only, but for open paths and for layers that are thrown away.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "isolation/descriptor.hpp"

namespace cordon {

// For a process that has a mount namespace to itself, and stands in the view too. Throws std::system_error.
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
  // A second, writable sight of the machine's files, at `door`, which no listing shows.
  void set_door(bool open);
  static constexpr const char* door = "/dev/cordon/door/machine";

  void arrange(Plan plan);
  [[nodiscard]] const Plan& plan() const { return plan_; }

  [[nodiscard]] bool has_writes() const;
  // The memory that all writes take.
  [[nodiscard]] std::uint64_t layer_bytes() const;
  // Each file goes under `folder`, by its whole path.
  void copy_writes(const std::filesystem::path& folder) const;
  // Lays fresh layers. Where a process has files of the first ones mapped, those stay mounted beneath: detached, they
  // would lose their paths.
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
    bool has_own_writes = false;  // mount points, among which a test's would go unseen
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
