// Helpers for tests that compare two runs, or interrupt one.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <csignal>
#include <set>
#include <sstream>

#include "support/scenes.hpp"

namespace cordon::testing {

inline Words lines_in(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// The report without times and process ids.
inline Words essence_of(const RunOutcome& run) {
  static const std::set<std::string> varying{"attempts", "cpu_seconds", "peak_memory", "seconds", "stacks"};
  std::string text = fmt::format("exit status {}\n", run.status);
  for (const ReportedSuite& suite : run.suites) {
    text += fmt::format("{} {} {}\n", suite.name, suite.status, suite.framework);
    for (const ReportedCase& one : suite.cases) {
      for (const auto& [key, value] : one.keys) {
        if (!varying.contains(key) && !key.starts_with("launch")) text += fmt::format(" {}={}", key, value);
      }
      for (const Frame& frame : one.stacks.empty() ? std::vector<Frame>() : one.stacks.front().frames) {
        if (frame.module.starts_with("gtest_")) text += fmt::format(" {}:{}", frame.function, frame.line);
      }
      text += fmt::format(" [{}]\n", fmt::join(one.attempts, " "));
    }
  }
  Words lines = lines_in(text);
  std::erase_if(lines, [](const std::string& line) {
    return (line.starts_with('[') && contains(line, " ms")) || line.starts_with("Note: Google Test filter");
  });
  return lines;
}

// The first line in which they differ, or nothing.
inline std::string difference_of(const RunOutcome& one, const RunOutcome& other) {
  const Words left = essence_of(one) + Words{"the end"};
  const Words right = essence_of(other) + Words{"the end"};
  const auto [here, there] = std::ranges::mismatch(left, right);
  return here == left.end() ? "" : *here + "\nagainst\n" + *there;
}

inline Words numbered_names(int count) {
  Words names;
  for (int number = 0; number < count; ++number) names.push_back(fmt::format("c{}", number));
  return names;
}

// For any verb that writes reports.
inline RunOutcome reported_by(const Workspace& workspace, const Words& words, const Words& environment = {}) {
  return outcome_of(workspace, verb(workspace, words + Words{"--json", "report.json"}, environment));
}

// A CTest tree in the workspace itself, with sh(NAME SCRIPT [PROPERTY VALUE]...).
inline void write_tree(const Workspace& workspace, const std::string& tests) {
  workspace.write("CTestTestfile.cmake", R"(function(sh name script)
  add_test("${name}" /bin/sh -c "${script}")
  set_tests_properties("${name}" PROPERTIES TIMEOUT 60 ${ARGN})
endfunction()
)" + tests);
}

// Shell commands that tell `news` their process, and wait, unless they have done so before.
inline const std::string stall_once = "if mkdir stalled 2>/dev/null; then echo $$ >news; sleep 300; fi";

// A scripted program that uses a fixture, so that a filter has it listed before the run.
inline void write_tree_with_fixture(const Workspace& workspace) {
  write_tree(workspace, fmt::format(R"(
    sh(up "echo up >>log" FIXTURES_SETUP f)
    add_test(user "{}")
    set_tests_properties(user PROPERTIES FIXTURES_REQUIRED f))",
                                    subject("gtest_scripted")));
}

// Returns once a scripted program waits for its cases, which it does for as long as the result lives.
template <typename Start>
Descriptor stall_listing(const Workspace& workspace, Start start) {
  const std::string cases = workspace.path() / "cases";
  std::filesystem::remove(cases);
  REQUIRE(mkfifo(cases.c_str(), S_IRUSR | S_IWUSR) == 0);
  start();
  Descriptor writer;
  REQUIRE(
      eventually([&] { return static_cast<bool>(writer = Descriptor(open(cases.c_str(), O_WRONLY | O_NONBLOCK))); }));
  std::filesystem::remove(cases);
  return writer;
}

// Starts a run, and ends it with the signal once something has written to `news`.
inline void interrupt_run(const Workspace& workspace, const Words& arguments, int signal,
                          const Words& environment = {}) {
  const Remains remains;
  std::filesystem::remove(workspace.path() / "news");
  const Mailbox news(workspace, "news");
  Child cordon(Words{cordon_path()} + arguments, workspace.path(), environment + remains.environment());
  news.receive();
  kill(cordon.pid(), signal);
  REQUIRE(cordon.wait().status == 128 + signal);
  REQUIRE(eventually([] { return std::ranges::all_of(descendants(), &ProcessInfo::has_ended); }));
}

inline std::vector<ProcessInfo> processes_below(pid_t top) {
  std::set<pid_t> known{top};
  std::vector<ProcessInfo> below;
  for (const ProcessInfo& process : descendants()) {
    if (known.contains(process.parent) && known.insert(process.pid).second) below.push_back(process);
  }
  return below;
}

inline pid_t executor_above(pid_t process) {
  while (!command_of(process).ends_with("cordon-executor")) process = process_info(process).value().parent;
  return process;
}

}  // namespace cordon::testing
