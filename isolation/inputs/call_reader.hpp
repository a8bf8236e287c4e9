// Works out what a test's system call is about to use, and notes that.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "isolation/inputs/path_walk.hpp"
#include "isolation/inputs/watched_calls.hpp"

namespace cordon {

// What the calls of one test have shown so far.
struct CallFindings {
  UseLog log;
  std::vector<std::string> own_folders;  // canonical
  std::set<std::string> bound_names;     // of sockets that have no file
  bool sets_filter = false;
  bool runs_privileged_program = false;
};

void read_call(const PendingCall& call, CallFindings& findings);

}  // namespace cordon
