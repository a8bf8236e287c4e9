#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "isolation/processors.hpp"
#include "isolation/scratch.hpp"
#include "isolation/spawn.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"

namespace cordon::testing {
namespace {

namespace fs = std::filesystem;

TEST_CASE("removing a tree opens locked folders, and follows no link") {
  const Workspace workspace;
  const fs::path tree = workspace.path() / "tree";
  workspace.write("outside/precious", "kept");
  workspace.write("tree/locked/inner/file", "");
  fs::create_symlink(workspace.path() / "outside", tree / "link");
  fs::permissions(tree / "locked/inner", fs::perms::owner_read);
  fs::permissions(tree / "locked", fs::perms::none);
  remove_tree(tree);
  CHECK_FALSE(exists(tree));
  CHECK(workspace.read("outside/precious") == "kept");
}

TEST_CASE("only a command in the foreground shares its caller's process group") {
  const bool in_foreground = GENERATE(false, true);
  const std::string script = "read -r _ _ _ _ group _ </proc/self/stat; [ $group = " + std::to_string(getpgrp()) + " ]";
  const CommandEnd end = run_and_wait({.command = {"/bin/sh", "-c", script}, .in_foreground = in_foreground});
  CHECK_FALSE(end.failure.has_value());
  CHECK(WEXITSTATUS(end.wait_status) == (in_foreground ? 0 : 1));
}

TEST_CASE("a command that cannot be started says why") {
  CHECK(run_and_wait({.command = {"/no/program"}}).failure == "cannot run /no/program: No such file or directory");
}

TEST_CASE("a tree can be deeper than a path's length and the descriptor limit") {
  const Workspace workspace;
  Descriptor folder(open(workspace.path().c_str(), O_RDONLY));
  for (int depth = 0; depth < 1000; ++depth) {
    checked("making a folder", [&] { return mkdirat(folder.get(), "deeper", S_IRWXU); });
    folder = Descriptor(openat(folder.get(), "deeper", O_RDONLY));
  }
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit tight{256, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &tight);
  remove_tree(workspace.path() / "deeper");
  setrlimit(RLIMIT_NOFILE, &usual);
  CHECK(is_empty(workspace.path()));
}

TEST_CASE("a reused folder is emptied in place, or made anew when it was tampered with") {
  const Workspace workspace;
  ReusedFolder folder(workspace.path() / "reused");
  workspace.write("reused/inner/file", "");
  CHECK(folder.make_empty());
  CHECK(is_empty(folder.path()));

  fs::rename(folder.path(), workspace.path() / "moved");
  workspace.write("moved/precious", "kept");
  fs::create_symlink("moved", folder.path());
  CHECK_FALSE(folder.make_empty());
  CHECK(is_empty(folder.path()));
  CHECK(workspace.read("moved/precious") == "kept");
}

TEST_CASE("the processor quota is the tightest of a group and its parents, rounded up") {
  const Workspace root;
  root.write("outer/cpu.max", "250000 100000\n");
  root.write("outer/free/cpu.max", "max 100000\n");
  root.write("outer/tight/cpu.max", "5000 100000\n");
  root.write("cpu,cpuacct/job/cpu.cfs_quota_us", "400000\n");
  root.write("cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  root.write("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  root.write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  CHECK(processor_quota("0::/outer/free\n", root.path()) == 3U);
  CHECK(processor_quota("0::/outer/tight\n", root.path()) == 1U);
  CHECK(processor_quota("5:memory:/outer\n4:cpu,cpuacct:/job\n", root.path()) == 4U);
  CHECK_FALSE(processor_quota("4:cpu,cpuacct:/\n", root.path()));
  CHECK_FALSE(processor_quota("0::/elsewhere\n", root.path()));
  CHECK_FALSE(processor_quota("", root.path()));
}

}  // namespace
}  // namespace cordon::testing
