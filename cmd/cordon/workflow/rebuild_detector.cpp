#include "workflow/rebuild_detector.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "base/digest.hpp"
#include "base/signals.hpp"
#include "sources/builds.hpp"

namespace cordon {
namespace {

constexpr int quiet_polls_needed = 2;

using Date = std::chrono::system_clock::time_point;

// If the file changed after `since`, an older version may have been read. It then gets a stamp that no poll matches.
std::string stamp_of(const std::string& path, Date since = Date::max()) {
  constexpr auto coarseness = std::chrono::milliseconds(20);
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0) return {};
  const Date changed(std::chrono::seconds(facts.st_ctim.tv_sec) + std::chrono::nanoseconds(facts.st_ctim.tv_nsec));
  if (changed + coarseness > since && changed <= std::chrono::system_clock::now()) return "unsettled";
  return fmt::format("{} {} {}.{}", facts.st_ino, facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
}

// What a build tree can set. The rest comes from cordon.toml, whose whole text is hashed, or from the command line.
// Unlike resume_fingerprint, this is never stored, so it may gain fields, and may hold values that differ between two
// shells.
std::string settings_of(const Entry& entry) {
  const Program& program = entry.program;
  const Expectation& expectation = entry.policy.expectation;
  const std::tuple values(program.directory, program.framework, program.keep_output, static_cast<int>(entry.state),
                          entry.policy.timeout.count(), entry.policy.expects_failure, expectation.will_fail,
                          expectation.skip_status.value_or(-1), expectation.unresolved_status.value_or(-1),
                          expectation.success_status, expectation.ignores_exit_status);
  std::string text = fmt::format("{} {} {} {} {}", values, program.arguments, program.environment, program.wrapper,
                                 entry.fixtures.all());
  for (const OutputPattern& pattern : expectation.patterns)
    text += fmt::format("\n{}{}", static_cast<int>(pattern.kind), pattern.written);
  return text;
}

}  // namespace

// The kernel refuses a read lease on a file that is open for writing, as a linker's output is.
bool is_being_written(const std::string& path) {
  const SignalChange broken_leases(SIGIO, SIG_IGN);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  return file && fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

std::set<std::string> changed_since(const Stamps& stamps) {
  std::set<std::string> changed;
  for (const auto& [path, stamp] : stamps) {
    if (stamp_of(path) != stamp) changed.insert(path);
  }
  return changed;
}

Snapshot take_snapshot(const Preparation& preparation) {
  Snapshot found;
  for (const auto& file : preparation.config_files)
    found.configuration = digest_of({read_file(file).value_or("")}, found.configuration);
  for (const LoadedSource& one : preparation.sources) {
    for (const auto& file : one.source->defining_files()) found.stamps.emplace(file, stamp_of(file, preparation.began));
  }
  Builds builds;
  for (const Entry& entry : preparation.entries) {
    std::uint64_t digest = digest_of({settings_of(entry)}, found.configuration);
    for (const auto& [path, build] : builds.of(entry.program)) {
      digest = digest_of({path, build, access(path.c_str(), X_OK) == 0 ? "x" : ""}, digest);
      if (!found.stamps.contains(path)) found.stamps[path] = stamp_of(path, preparation.began);
    }
    found.builds.push_back(std::to_string(digest));
  }
  return found;
}

bool RebuildDetector::has_rebuilt() {
  for (auto& [path, stamp] : seen_) {
    const std::string now = stamp_of(path);
    if (now != stamp || (quiet_polls_ >= 0 && is_being_written(path))) quiet_polls_ = 0;
    stamp = now;
  }
  if (quiet_polls_ < 0 || quiet_polls_++ < quiet_polls_needed) return false;
  quiet_polls_ = -1;
  return true;
}

}  // namespace cordon
