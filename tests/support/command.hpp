// Runs real processes for tests.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "isolation/descriptor.hpp"
#include "isolation/scratch.hpp"

namespace cordon::testing {

using Words = std::vector<std::string>;

struct Finished {
  int status = 0;  // 128 + N after signal N
  std::string out;
  std::string err;
};

// A process in a group of its own, which is killed if the test leaves early.
class Child {
 public:
  // `environment` changes this process's own: NAME=value sets, NAME unsets.
  Child(const Words& command, const std::filesystem::path& directory, const Words& environment = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  Finished wait();

 private:
  Descriptor out_;
  Descriptor err_;
  pid_t pid_ = 0;
};

// An empty folder to work in.
class Workspace {
 public:
  [[nodiscard]] const std::filesystem::path& path() const { return folder_.path(); }
  // Both make missing folders, and return the file's whole path.
  std::string write(const std::string& name, const std::string& text) const;
  std::string script(const std::string& name, const std::string& shell_commands) const;
  // Empty when there is no such file.
  [[nodiscard]] std::string read(const std::string& name) const;
  Finished execute(const Words& command, const Words& environment = {}) const;

 private:
  TemporaryFolder folder_;
};

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace cordon::testing
