#include "core_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "core_writer.hpp"
#include "isolation/descriptor.hpp"

namespace cordon {

std::string CoreFiles::add(pid_t process, std::span<const pid_t> threads, int signal) {
  if (folder.empty()) return {};
  // A framework that survives crashes may have hundreds in one process.
  if (bytes >= largest_core) {
    why_missing = "the earlier cores of the same test have reached the limit of 1 GiB";
    return {};
  }
  std::string path = folder / "kept-core-XXXXXX";
  try {
    // Only its owner may read what mkostemp creates.
    const Descriptor file(checked("creating " + path, [&] { return mkostemp(path.data(), O_CLOEXEC); }));
    bytes += write_core(file.get(), process, threads, signal);
    return paths.emplace_back(std::move(path));
  } catch (const std::system_error& error) {
    unlink(path.c_str());
    why_missing = error.what();
    return {};
  }
}

}  // namespace cordon
