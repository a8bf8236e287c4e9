#include "sources/build_command.hpp"

#include <unistd.h>

#include "base/usage_error.hpp"
#include "isolation/environment.hpp"
#include "isolation/spawn.hpp"

namespace cordon {

void run_build(std::vector<std::string> command, const std::filesystem::path& folder) {
  const Environment environment = Environment::of_this_process();
  std::string& program = command.front();
  program = environment.find_program(program, absolute(folder));
  if (!program.starts_with('/')) throw UsageError("cannot build: " + program + " is not on the PATH");
  const auto [status, failure] = run_and_wait({.command = command,
                                               .environment = environment.entries(),
                                               .directory = folder,
                                               .out = STDERR_FILENO,
                                               .err = STDERR_FILENO,
                                               .in = STDIN_FILENO,
                                               .in_foreground = true});
  if (failure) throw UsageError("cannot build: " + *failure);
  if (status != 0) throw UsageError("the build failed, so no test was run");
}

}  // namespace cordon
