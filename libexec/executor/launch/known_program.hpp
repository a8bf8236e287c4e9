// What an executor has learned of a program, and which ways of starting it remain open.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "frameworks/framework.hpp"

namespace cordon {

struct KnownProgram {
  KnownProgram(Program described, Environment inherited);

  // The words that start it, up to its arguments.
  [[nodiscard]] std::vector<std::string> command_start() const;

  // From now on, start it no faster than this.
  void step_down(Route route, const std::string& reason);

  Program program;
  Environment environment;
  std::string path;
  ProgramImage image;
  bool sanitized;
  bool traceable;
  bool has_gcov;
  bool merges_profiles = false;   // Clang's coverage, into a file whose name holds no process id
  std::string why_not_preloaded;  // empty when the preload can be put inside it
  Launch fastest{Route::fork_at_case};
  std::map<std::string, std::string> why_setup_not_shared;  // by suite
};

}  // namespace cordon
