// --cores, and cordon debug --core.
#include <fstream>

#include "evidence.hpp"

namespace cordon::testing {
namespace {

namespace fs = std::filesystem;

TEST_CASE("each bucket keeps one core, which only its owner can read") {
  const Words options = GENERATE(Words{"--retries", "1"}, Words{"--isolate", "batch"}, Words{"--sandbox=best-effort"},
                                 Words{"--launcher", "env"});
  const Workspace workspace;
  Words all{"--cores", "new/cores", "-j1"};
  all.insert(all.end(), options.begin(), options.end());
  const RunOutcome run =
      run_evidence(workspace, "Values.Crash or Values.SameCrash or Values.Wrapper or Child.CrashesAsExpected", all);
  INFO(run.out);
  const fs::path cores = workspace.path() / "new/cores";
  CHECK(std::distance(fs::directory_iterator(cores), {}) == 2);
  const fs::path core = cores / (run["Values.Wrapper"]["bucket"] + ".core");
  CHECK(fs::status(core).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(contains(run["Values.Wrapper"]["core"] + run["Values.Wrapper"]["attempts"], core.string()));
  CHECK(run["Values.SameCrash"]["core"].empty());
}

TEST_CASE("gdb opens a small core with every thread, but only with the same build") {
  const Workspace workspace;
  fs::copy_file(subject("gtest_evidence"), workspace.path() / "t");
  const ReportedCase crashed = run_cordon(workspace, {"./t", "-k", "Core.Sparse", "--cores", "cores"})["Core.Sparse"];
  CHECK(fs::file_size(crashed["core"]) < 8'000'000);
  run_cordon(workspace, {"./t", "-k", "Core.Sparse"});

  const auto debug = [&](const Words& more) {
    Words words{
        cordon_path(),
        "debug",
        crashed["bucket"],
        "--core",
        "--debugger",
        std::string(quiet_gdb) + " -ex 'thread apply all bt' -ex 'p memory + size / 2' -ex 'p/d memory[size - 1]'"};
    words.insert(words.end(), more.begin(), more.end());
    return workspace.execute(words);
  };
  const Finished opened = debug({});
  INFO(opened.out << opened.err);
  for (const char* part :
       {"SIGSEGV", "Core_Sparse_Test::TestBody", "Thread 2", "pause", "\"in the middle\"", "$2 = 0"}) {
    CHECK(contains(opened.out, part));
  }
  fs::rename(workspace.path() / "t", workspace.path() / "old");
  fs::copy_file(subject("plain_crash"), workspace.path() / "t");
  const Finished refused = debug({});
  CHECK((refused.status == 2 && contains(refused.err, "has the build id")));
  CHECK(contains(debug({"old"}).out, "\"in the middle\""));
  std::ofstream(crashed["core"]) << "cut";
  CHECK(contains(debug({"old"}).err, "damaged"));
}

TEST_CASE("a sanitizer's abort has a core without the shadow") {
  const Workspace workspace;
  const RunOutcome run =
      run_cordon(workspace, {subject("gtest_sanitized"), "-k", "Asan.FreesTwice", "--cores", "cores"});
  CHECK(fs::file_size(run["Asan.FreesTwice"]["core"]) < 50'000'000);
  const Finished opened = workspace.execute(
      {cordon_path(), "debug", "FreesTwice", "--core", "--debugger", std::string(quiet_gdb) + " -ex bt"});
  CHECK(contains(opened.out, "release_twice"));
}

}  // namespace
}  // namespace cordon::testing
