// Version 2 control groups, where one has been delegated to cordon.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "isolation/descriptor.hpp"

namespace cordon {

// The group that this process was started in. A group that holds a process cannot set limits on child groups, so
// this process moves into a child group for as long as the object lives.
class DelegatedCgroup {
 public:
  DelegatedCgroup();
  DelegatedCgroup(const DelegatedCgroup&) = delete;
  DelegatedCgroup& operator=(const DelegatedCgroup&) = delete;
  ~DelegatedCgroup();

  // Exactly one of these is empty.
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

 private:
  std::filesystem::path folder_;
  std::string obstacle_;
};

// A new group in a delegated one, for one test after another. Throws std::system_error.
class LimitedCgroup {
 public:
  struct Refusals {
    std::uint64_t memory = 0;  // processes killed for exceeding it
    std::uint64_t tasks = 0;
  };

  // Zero is no limit.
  LimitedCgroup(const std::filesystem::path& delegated, std::uint64_t memory, std::uint32_t tasks);
  LimitedCgroup(const LimitedCgroup&) = delete;
  LimitedCgroup& operator=(const LimitedCgroup&) = delete;
  ~LimitedCgroup();

  // Moves the calling process in. False, with errno, on failure.
  [[nodiscard]] bool join() const;
  // Since the group was made.
  [[nodiscard]] Refusals refusals() const;

 private:
  std::filesystem::path folder_;
};

// What the machine has free, or less where a cgroup of either version allows this process less.
std::uint64_t available_memory();

}  // namespace cordon
