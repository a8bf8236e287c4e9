// A sandbox, as the executor inside it sees it. That executor keeps the privileges to renew it; its tests have none.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "isolation/sandbox/call_filter.hpp"
#include "isolation/sandbox/file_view.hpp"
#include "protocol/messages.hpp"

namespace cordon {

// Everything here throws std::system_error when the kernel refuses.
class ActiveSandbox {
 public:
  // As fork. The child then makes its ActiveSandbox.
  static pid_t fork_for(const Sandbox& sandbox);
  // Whether one ActiveSandbox can serve both.
  static bool is_same_kind(const Sandbox& left, const Sandbox& right);

  // `scratch` holds the executor's own files, and stays within reach.
  ActiveSandbox(const Sandbox& sandbox, std::filesystem::path scratch);

  [[nodiscard]] bool has_namespaces() const { return view_.has_value(); }
  // A file that the executor and its tests can write.
  std::filesystem::path add_file(const std::string& name);

  // Sets up the files for the tests that follow. They run in `folder`, which may be empty.
  void arrange(const Sandbox& sandbox, const std::string& folder);
  // A prefix that makes a path writable through to the real machine. Empty when it is not `wanted`, or not available.
  std::string door(bool wanted);
  // To call between fork and exec; it returns false, with errno, on failure. `own_folders` are the test's, in scratch.
  [[nodiscard]] std::function<bool()> confinement(const std::vector<std::filesystem::path>& own_folders) const;

  // Whether a test has left anything that the next could see.
  [[nodiscard]] bool has_traces() const;
  [[nodiscard]] std::uint64_t layer_bytes() const { return view_ ? view_->layer_bytes() : 0; }
  void copy_writes(const std::filesystem::path& folder) const;
  // Call the first before a fork server starts, and `renew` after each test. False when the server must be killed.
  void prepare_for_server();
  bool renew(bool has_server);

 private:
  [[nodiscard]] bool holds_ipc_objects() const;

  std::filesystem::path scratch_;
  std::optional<FileView> view_;
  std::optional<CallFilter> filter_;
  std::vector<std::filesystem::path> files_;
  std::vector<std::string> writable_;
};

}  // namespace cordon
