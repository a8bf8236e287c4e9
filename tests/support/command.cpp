#include "support/command.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>

#include "isolation/environment.hpp"
#include "isolation/spawn.hpp"

namespace cordon::testing {
namespace {

std::string content_of(const Descriptor& file) {
  return read_file(fmt::format("/proc/self/fd/{}", file.get())).value_or("");
}

}  // namespace

Child::Child(const Words& command, const std::filesystem::path& directory, const Words& environment)
    : out_(make_memory_file("out")), err_(make_memory_file("err")) {
  Environment variables = Environment::of_this_process();
  // What the runner of these tests was told is not meant for the runners that they start.
  variables.apply(Words{"CTEST_PARALLEL_LEVEL", "CTEST_OUTPUT_ON_FAILURE", "MAKEFLAGS"});
  variables.apply(environment);
  SpawnPlan plan{command, variables.entries(), directory, out_.get(), err_.get()};
  plan.command.front() = variables.find_program(command.front(), directory);
  Spawned spawned(plan);
  pid_ = spawned.pid();
  spawned.release();
}

Child::~Child() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

Finished Child::wait() {
  int status = 0;
  checked("waiting for a child", [&] { return waitpid(pid_, &status, 0); });
  pid_ = 0;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), content_of(out_), content_of(err_)};
}

std::string Workspace::write(const std::string& name, const std::string& text) const {
  const std::filesystem::path file = path() / name;
  create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << text;
  return file;
}

std::string Workspace::script(const std::string& name, const std::string& shell_commands) const {
  std::string file = write(name, "#!/bin/sh\n" + shell_commands + "\n");
  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  return file;
}

std::string Workspace::read(const std::string& name) const { return read_file(path() / name).value_or(""); }

Finished Workspace::execute(const Words& command, const Words& environment) const {
  return Child(command, path(), environment).wait();
}

}  // namespace cordon::testing
