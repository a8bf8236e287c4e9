// What an executor has learned about a program, and which routes may still be used to start it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "frameworks/framework.hpp"

namespace cordon {

struct KnownProgram {
  KnownProgram(Program described, Environment inherited);

  // With its wrapper and its interpreter, if it has them.
  [[nodiscard]] std::vector<std::string> command_line(const std::vector<std::string>& arguments) const;

  // The value of LD_PRELOAD that adds cordon's library to the program.
  [[nodiscard]] std::string preload_list(const std::string& preload) const;

  // From now on, use no faster route than this one.
  void step_down(Route route, const std::string& reason);

  Program program;
  Environment environment;
  std::string path;
  ProgramImage image;
  bool sanitized;
  bool traceable;
  bool has_gcov;
  bool merges_profiles = false;   // Clang's coverage goes to one file for all processes
  std::string why_not_preloaded;  // empty when the preload can be put inside it
  Launch fastest{Route::fork_at_case};
  std::map<std::string, std::string> why_setup_not_shared;  // by suite
};

}  // namespace cordon
