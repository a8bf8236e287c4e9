#include "sources/build_command.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "isolation/spawn.hpp"
#include "isolation/text.hpp"

namespace cordon {
namespace {

std::string contents_of(const Descriptor& file) {
  return read_file(fmt::format("/proc/self/fd/{}", file.get())).value_or("");
}

}  // namespace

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
  if (status != 0) throw BuildFailed();
}

std::optional<std::string> run_to_end(std::vector<std::string> command, const std::filesystem::path& directory,
                                      const Environment& environment, int out, int err) {
  command.front() = environment.find_program(command.front(), directory);
  const auto [status, failure] = run_and_wait(
      {.command = command, .environment = environment.entries(), .directory = directory, .out = out, .err = err});
  if (failure) return failure;
  if (WIFSIGNALED(status)) return fmt::format("{} was ended by signal {}", command.front(), WTERMSIG(status));
  if (status != 0) return fmt::format("{} exited with status {}", command.front(), WEXITSTATUS(status));
  return std::nullopt;
}

CommandOutput output_of(const std::vector<std::string>& command, const std::filesystem::path& directory,
                        const Environment& environment, std::string_view doing) {
  const Descriptor out = make_memory_file("out");
  const Descriptor err = make_memory_file("err");
  const auto problem = run_to_end(command, directory, environment, out.get(), err.get());
  CommandOutput printed{contents_of(out), contents_of(err)};
  if (problem) {
    const std::string_view said = trimmed(printed.err);
    throw UsageError(fmt::format("{}: {}{}{}", doing, *problem, said.empty() ? "" : "\n", said));
  }
  return printed;
}

}  // namespace cordon
