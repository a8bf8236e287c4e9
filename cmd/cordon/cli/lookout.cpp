#include "cli/lookout.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include <csignal>

#include "run/builds.hpp"
#include "run/lone_executor.hpp"
#include "suite/digest.hpp"

namespace cordon {
namespace {

constexpr int polls_to_rest = 2;

std::string stamp_of(const std::string& path) {
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0) return {};
  return fmt::format("{} {} {}.{}", facts.st_ino, facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
}

// The kernel refuses a read lease on a file that is open for writing, as a linker's output is.
bool is_being_written(const std::string& path) {
  const SignalChange broken_leases(SIGIO, SIG_IGN);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  return file && fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

// With those that a CTest script names, as CMake writes them.
void stamp_source(const std::filesystem::path& file, Stamps& stamps) {
  if (!stamps.emplace(file, stamp_of(file)).second || file.extension() != ".cmake") return;
  static const RE2 mention(R"re((?m)^\s*(subdirs|include)\("?([^")]+))re");
  const std::string text = read_file(file).value_or("");
  re2::StringPiece rest(text);
  for (std::string command, name; RE2::FindAndConsume(&rest, mention, &command, &name);) {
    const std::filesystem::path named = (file.parent_path() / name).lexically_normal();
    stamp_source(command == "include" ? named : named / "CTestTestfile.cmake", stamps);
  }
}

}  // namespace

Survey survey(const Preparation& preparation) {
  Survey found;
  for (const std::string& path : preparation.sources) stamp_source(path, found.stamps);
  // Stamps come first, so that a change in between is seen again.
  Builds paths;
  for (const Entry& entry : preparation.entries) {
    for (const auto& file : paths.of(entry.program)) {
      if (!found.stamps.contains(file.first)) found.stamps[file.first] = stamp_of(file.first);
    }
  }
  Builds builds;
  for (const Entry& entry : preparation.entries) {
    const Program& program = entry.program;
    std::uint64_t digest = digest_of(
        {fmt::format("{} {} {} {} {}", fmt::join(program.arguments, "\n"), fmt::join(program.environment, "\n"),
                     program.directory, static_cast<int>(entry.state), entry.overall_policy().timeout.count())});
    for (const auto& [path, build] : builds.of(program)) digest = digest_of({path, build}, digest);
    found.builds.push_back(std::to_string(digest));
  }
  return found;
}

bool Lookout::has_news() {
  for (auto& [path, stamp] : seen_) {
    const std::string now = stamp_of(path);
    if (now != stamp || (quiet_polls_ >= 0 && is_being_written(path))) quiet_polls_ = 0;
    stamp = now;
  }
  if (quiet_polls_ < 0 || quiet_polls_++ < polls_to_rest) return false;
  quiet_polls_ = -1;
  return true;
}

}  // namespace cordon
