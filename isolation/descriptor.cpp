#include "isolation/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <system_error>

namespace cordon {

void throw_system_error(std::string_view doing) {
  throw std::system_error(errno, std::generic_category(), std::string(doing));
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  checked("creating a pipe", [&] { return pipe2(ends.data(), O_CLOEXEC); });
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor make_memory_file(const char* name) {
  return Descriptor(checked("creating a file in memory", [&] { return memfd_create(name, MFD_CLOEXEC); }));
}

Descriptor moved_high(const Descriptor& descriptor) {
  return Descriptor(checked("moving a descriptor", [&] { return fcntl(descriptor.get(), F_DUPFD_CLOEXEC, 20); }));
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = retry_interrupted([&] { return write(descriptor, bytes.data(), bytes.size()); });
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd writable{descriptor, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else {
      return false;
    }
  }
  return true;
}

std::optional<std::string> read_file(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string text;
  std::array<char, 16384> block;
  for (;;) {
    const ssize_t count = retry_interrupted([&] { return read(file.get(), block.data(), block.size()); });
    if (count < 0) return std::nullopt;
    if (count == 0) return text;
    text.append(block.data(), static_cast<std::size_t>(count));
  }
}

bool write_setting(const std::filesystem::path& path, std::string_view value) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  return file && write_all(file.get(), value);
}

std::uint64_t number_after(const std::string& text, std::string_view key, int base) {
  std::size_t place = text.find(key);
  while (place != 0 && place != std::string::npos && text[place - 1] != '\n') place = text.find(key, place + 1);
  return place == std::string::npos ? 0 : std::strtoull(&text[place + key.size()], nullptr, base);
}

}  // namespace cordon
