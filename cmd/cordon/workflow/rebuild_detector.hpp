// Notices a rebuild, and tells which entries it has changed.
#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "workflow/preparation.hpp"

namespace cordon {

// By path: a text that changes whenever the file does.
using Stamps = std::map<std::string, std::string>;

struct Snapshot {
  std::vector<std::string> builds;  // by entry: a fingerprint of its files and settings
  std::uint64_t configuration = 0;  // a fingerprint of every cordon.toml
  Stamps stamps;                    // of the entries' files, and of the ones that define the tests
};

Snapshot take_snapshot(const Preparation& preparation);
std::set<std::string> changed_since(const Stamps& stamps);
bool is_being_written(const std::string& path);

// For `serve`. Files are polled, which works on network and container mounts too.
class RebuildDetector {
 public:
  static constexpr std::chrono::milliseconds interval{200};

  // Earlier files stay tracked, since a library that is missing now may come back.
  void track(const Stamps& stamps) {
    for (const auto& [path, stamp] : stamps) seen_[path] = stamp;
  }

  // To be called once each interval. True when files have changed, and have then stopped changing.
  bool has_rebuilt();

 private:
  Stamps seen_;
  int quiet_polls_ = -1;  // since a change, if there was one
};

}  // namespace cordon
