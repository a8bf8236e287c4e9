// Notices a rebuild, and tells which entries it has changed.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "workflow/preparation.hpp"

namespace cordon {

// By path: what changes whenever the file does.
using Stamps = std::map<std::string, std::string>;

struct Survey {
  std::vector<std::string> builds;  // by entry: equal for equal files and settings
  Stamps stamps;                    // of those files, and of the ones that define the tests
};

Survey survey(const Preparation& preparation);

// Files are polled, which works on network and container mounts too.
class Lookout {
 public:
  static constexpr std::chrono::milliseconds interval{200};

  // Earlier files stay watched, since a library that is missing now may come back.
  void watch(const Stamps& stamps) {
    for (const auto& [path, stamp] : stamps) seen_[path] = stamp;
  }

  // To be called once each interval. True when files have changed and then come to rest.
  bool has_news();

  [[nodiscard]] bool is_still() const { return quiet_polls_ < 0; }

 private:
  Stamps seen_;
  int quiet_polls_ = -1;  // since a change, if there was one
};

}  // namespace cordon
