#include "base/spool_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "isolation/scratch.hpp"

namespace cordon {

bool SpoolFile::create() {
  std::error_code error;
  const std::uint64_t free = std::filesystem::space(temporary_base(), error).available;
  most_held_ = error ? 0 : static_cast<std::uint64_t>(static_cast<double>(free) * share_of_disk_);
  // Past this limit, SIGXFSZ would kill the controller.
  rlimit file_size{};
  getrlimit(RLIMIT_FSIZE, &file_size);
  largest_end_ = file_size.rlim_cur;
  end_ = 0;
  std::string name = temporary_base() / ".cordon-XXXXXX";
  const int file = mkostemp(name.data(), O_CLOEXEC);
  if (file < 0) return false;
  unlink(name.c_str());
  file_.reset(fdopen(file, "r+"));
  return file_ != nullptr;
}

std::optional<off_t> SpoolFile::append(std::string_view bytes) {
  if (!file_ && !create()) return std::nullopt;
  if (held_ + bytes.size() > most_held_ || end_ + bytes.size() > largest_end_) return std::nullopt;
  const auto offset = static_cast<off_t>(end_);
  if (pwrite(fileno(file_.get()), bytes.data(), bytes.size(), offset) != std::ssize(bytes)) return std::nullopt;
  end_ += bytes.size();
  held_ += bytes.size();
  return offset;
}

std::string SpoolFile::read(off_t offset, std::size_t size) const {
  std::string bytes(size, '\0');
  checked("reading a temporary file", [&] { return pread(fileno(file_.get()), bytes.data(), size, offset); });
  return bytes;
}

void SpoolFile::release(off_t offset, std::size_t size) {
  held_ -= size;
  if (held_ == 0) return file_.reset();
  fallocate(fileno(file_.get()), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, static_cast<off_t>(size));
}

}  // namespace cordon
