#include "report/destination.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "base/usage_error.hpp"
#include "isolation/leftovers.hpp"
#include "report/overwrite_guard.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

// A new file beside its target, removed again unless it takes the target's place.
class Replacement {
 public:
  Replacement(fs::path target, std::string doing)
      : target_(std::move(target)), doing_(std::move(doing)), file_(make_locked_file(target_.parent_path(), doing_)) {
    struct stat old {};
    if (stat(target_.c_str(), &old) == 0) fchmod(descriptor(), old.st_mode & ACCESSPERMS);
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() {
    if (file_.lock) unlink(file_.path.c_str());
  }

  [[nodiscard]] int descriptor() const { return file_.lock.get(); }

  Descriptor commit() {
    checked(doing_, [&] { return fdatasync(descriptor()); });
    checked(doing_, [&] { return rename(file_.path.c_str(), target_.c_str()); });
    flock(descriptor(), LOCK_UN);
    return std::move(file_.lock);
  }

 private:
  fs::path target_;
  std::string doing_;
  LockedPath file_;
};

std::string identity_of(const struct stat& file) { return fmt::format("{}:{}", file.st_dev, file.st_ino); }

bool is_open_as(const struct stat& file, int descriptor) {
  struct stat opened {};
  return fstat(descriptor, &opened) == 0 && identity_of(opened) == identity_of(file);
}

bool is_null_device(const struct stat& file) {
  struct stat null {};
  return S_ISCHR(file.st_mode) && stat("/dev/null", &null) == 0 && null.st_rdev == file.st_rdev;
}

// A link in /proc, such as the one behind /dev/fd/3, stands for an open file whatever its text says.
bool is_in_proc(const fs::path& path) { return path.native().starts_with("/proc/"); }

// Unlike fs::canonical, this follows a link whose target does not exist yet. The caller has ruled out loops.
fs::path final_target(const fs::path& path) {
  const fs::path folder = fs::canonical(fs::absolute(path).parent_path());
  const fs::path file = folder / path.filename();
  return fs::is_symlink(file) && !is_in_proc(file) ? final_target(folder / fs::read_symlink(file)) : file;
}

}  // namespace

Destination::Destination(std::string_view option, const std::string& path)
    : label_(fmt::format("{} {}", option, path)) {
  try {
    prepare(path);
  } catch (const std::system_error& error) {
    const bool no_folder = error.code() == std::errc::no_such_file_or_directory;
    throw UsageError(
        fmt::format("cannot write {}: {}", label_, no_folder ? "its folder does not exist" : error.code().message()));
  }
  if (const std::string_view why = why_not_overwrite(file_, option); !why.empty()) {
    throw UsageError(
        fmt::format("{} would replace that file, but {}; give {} a file of its own, or remove that one first", label_,
                    why, option));
  }
}

void Destination::prepare(const std::string& path) {
  if (path == "-") return adopt(STDOUT_FILENO);
  struct stat file {};
  const bool exists = stat(path.c_str(), &file) == 0;
  if (!exists && errno != ENOENT) throw_system_error(label_);
  if (exists && !is_null_device(file)) {
    if (is_open_as(file, STDOUT_FILENO)) return adopt(STDOUT_FILENO);
    if (is_open_as(file, STDERR_FILENO)) return adopt(STDERR_FILENO);
    identity_ = identity_of(file);
  }
  if (!exists && fs::path(path).has_filename()) fs::create_directories(fs::absolute(path).parent_path());
  const fs::path target = final_target(path);
  if (exists && (!S_ISREG(file.st_mode) || is_in_proc(target))) {
    // Like a shell's redirection, this waits for a FIFO's reader, and refuses a directory.
    const int flags = O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC;
    stream_ = Descriptor(checked(label_, [&] { return open(path.c_str(), flags); }));
    return;
  }
  file_ = target;
  identity_ = target;
  if (exists) checked(label_, [&] { return faccessat(AT_FDCWD, file_.c_str(), W_OK, AT_EACCESS); });
  sweep_leftovers(file_.parent_path());
  const Replacement trial(file_, label_);
}

void Destination::adopt(int stream) {
  stream_ = Descriptor(checked(label_, [&] { return fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); }));
  identity_ = fmt::format("descriptor {}", stream);
  standard_output_ = stream == STDOUT_FILENO;
}

bool Destination::collides_with(const Destination& other) const {
  return !identity_.empty() && identity_ == other.identity_;
}

Descriptor Destination::replace(const std::function<void(Output&)>& write) {
  const std::string doing = "writing " + label_;
  const auto fill = [&](int descriptor) {
    Output output(descriptor);
    write(output);
    output.finish(doing);
  };
  if (stream_) {
    fill(stream_.get());
    return std::move(stream_);
  }
  Replacement replacement(file_, doing);
  fill(replacement.descriptor());
  return replacement.commit();
}

}  // namespace cordon
