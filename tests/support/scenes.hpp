// What the end-to-end tests share: scripted cases, ways to wait for a process, and checks on a run.
#pragma once

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <thread>

#include "isolation/process_tree.hpp"
#include "support/catch.hpp"
#include "support/cordon.hpp"
#include "support/skip.hpp"

namespace cordon::testing {

inline constexpr std::chrono::milliseconds patience = std::chrono::seconds(60);

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Finished verb(const Workspace& workspace, const Words& words, const Words& environment = {}) {
  return workspace.execute(Words{cordon_path()} + words, environment);
}

// A GoogleTest program with the cases S.NAME, each of which runs the commands with its number in $1.
inline std::string scripted(const Workspace& workspace, const Words& names, const std::string& commands = "") {
  std::string file;
  for (const std::string& name : names) file += name + '\0';
  workspace.write("cases", file);
  if (!commands.empty()) workspace.script("case.sh", commands);
  return subject("gtest_scripted");
}

// Names each case that differs, which a comparison of two maps would not.
inline void check_verdicts(const RunOutcome& run, const Verdicts& expected) {
  std::string names;
  for (const auto& [name, verdict] : run.verdicts()) names += expected.contains(name) ? "" : name + "\n";
  CHECK(names == "");
  for (const auto& [name, verdict] : expected) {
    INFO(name << ": " << run[name].message);
    CHECK(run[name].verdict == verdict);
  }
}

inline bool was_forked(const ReportedCase& one) { return one["launch"].starts_with("fork"); }

// A named pipe, through which a script and the test tell each other a line.
class Mailbox {
 public:
  Mailbox(const Workspace& workspace, const std::string& name) {
    const std::string path = workspace.path() / name;
    checked("making " + path, [&] { return mkfifo(path.c_str(), S_IRUSR | S_IWUSR); });
    pipe_ = Descriptor(checked("opening " + path, [&] { return open(path.c_str(), O_RDWR | O_CLOEXEC); }));
  }

  void send(const std::string& line) const { write_all(pipe_.get(), line + "\n"); }

  std::string receive() const {
    std::string line;
    pollfd readable{pipe_.get(), POLLIN, 0};
    for (char byte = 0; poll(&readable, 1, patience.count()) == 1 && read(pipe_.get(), &byte, 1) == 1; line += byte) {
      if (byte == '\n') return line;
    }
    throw std::runtime_error("no line came");
  }

 private:
  Descriptor pipe_;
};

// For a state that the kernel announces to nobody but a parent.
template <typename Condition>
bool eventually(Condition holds) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

// Adopts the processes that a run leaves behind, and lends it a TMPDIR.
class Remains {
 public:
  Remains() { become_subreaper(); }
  Remains(const Remains&) = delete;
  Remains& operator=(const Remains&) = delete;
  ~Remains() { kill_descendants(); }

  [[nodiscard]] Words environment() const { return {"TMPDIR=" + folder_.path().string()}; }

  [[nodiscard]] Words list() const {
    Words left;
    for (const ProcessInfo& process : descendants()) {
      if (!process.has_ended()) left.push_back(command_of(process.pid));
    }
    for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) left.push_back(entry.path());
    return left;
  }

 private:
  TemporaryFolder folder_;
};

}  // namespace cordon::testing
