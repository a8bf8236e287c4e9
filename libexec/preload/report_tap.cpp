// Redirects a framework's report into the journal. The framework opens a file or a socket as usual, and gets a
// descriptor number that no real file has, so a test cannot close it or reuse it. If `main` sends the report to a
// file of its own, the journal gets a copy of what is written there.
#include <netdb.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>

#include "preload/preload.hpp"

namespace cordon::preload {
namespace {

using journal::tap_descriptor;

using Open = FILE*(const char*, const char*);

std::atomic<ssize_t (*)(int, const void*, size_t)> next_write;
std::atomic<ssize_t (*)(int, const iovec*, int)> next_writev;
std::atomic<bool> next_socket_is_tap;
std::atomic<bool> has_opened_tap;

// By file number: its descriptor, or zero once a later file has that.
std::array<std::atomic<int>, journal::most_copied_files> copied_files;
std::atomic<std::size_t> files_opened;

bool copies_files() {
  return shared != nullptr && shared->settings.copies_files && shared->state.main_entered != 0 &&
         (!has_opened_tap || shared->settings.copies_files_always);
}

void note_file(FILE* file, const char* mode) {
  if (file == nullptr || !copies_files()) return;
  for (std::atomic<int>& descriptor : copied_files) {
    if (descriptor == file->_fileno) descriptor = 0;
  }
  if (*mode == 'r' || file->_fileno <= STDERR_FILENO) return;
  if (const std::size_t number = files_opened++; number < copied_files.size()) copied_files[number] = file->_fileno;
}

void copy_write(int descriptor, const iovec* pieces, ssize_t written) {
  if (files_opened == 0 || descriptor <= STDERR_FILENO || written <= 0 || !copies_files()) return;
  std::uint8_t file = 0;
  while (file < copied_files.size() && copied_files[file] != descriptor) ++file;
  for (auto left = static_cast<size_t>(written); file < copied_files.size() && left > 0; ++pieces) {
    const size_t size = pieces->iov_len < left ? pieces->iov_len : left;
    append(journal::Record::Kind::file_copy, pieces->iov_base, size, file);
    left -= size;
  }
}

ssize_t write_report(const void* bytes, size_t size) {
  report_caught_exception();
  append(journal::Record::Kind::report, bytes, size);
  if (shared != nullptr) {
    follow_gtest_event(static_cast<const char*>(bytes), size);
    follow_written_report();
  }
  return static_cast<ssize_t>(size);
}

FILE* open_file(Open* next, const char* path, const char* mode) {
  if (shared == nullptr || path == nullptr || *path == '\0' || strcmp(path, shared->settings.tapped_file.data()) != 0) {
    FILE* const file = next(path, mode);
    note_file(file, mode);
    return file;
  }
  has_opened_tap = true;
  cookie_io_functions_t functions{};
  functions.write = [](void* /*cookie*/, const char* bytes, size_t size) { return write_report(bytes, size); };
  FILE* const file = fopencookie(nullptr, "w", functions);
  // libc++ writes through the FILE; libstdc++ writes to its descriptor.
  if (file != nullptr) file->_fileno = tap_descriptor;
  follow_opened_report();
  return file;
}

}  // namespace

void prepare_report_tap() {
  next_definition(next_write, "write");
  next_definition(next_writev, "writev");
}

CORDON_INTERPOSE ssize_t write(int descriptor, const void* bytes, size_t size) {
  if (descriptor == tap_descriptor) return write_report(bytes, size);
  const ssize_t written = next_definition(next_write, "write")(descriptor, bytes, size);
  const iovec piece{const_cast<void*>(bytes), size};
  copy_write(descriptor, &piece, written);
  return written;
}

CORDON_INTERPOSE ssize_t writev(int descriptor, const iovec* pieces, int count) {
  if (descriptor != tap_descriptor) {
    const ssize_t written = next_definition(next_writev, "writev")(descriptor, pieces, count);
    copy_write(descriptor, pieces, written);
    return written;
  }
  ssize_t total = 0;
  for (int index = 0; index < count; ++index) total += write_report(pieces[index].iov_base, pieces[index].iov_len);
  return total;
}

CORDON_INTERPOSE FILE* fopen(const char* path, const char* mode) {
  static std::atomic<Open*> next;
  return open_file(next_definition(next, "fopen"), path, mode);
}

CORDON_INTERPOSE FILE* fopen64(const char* path, const char* mode) {
  static std::atomic<Open*> next;
  return open_file(next_definition(next, "fopen64"), path, mode);
}

CORDON_INTERPOSE int getaddrinfo(const char* host, const char* service, const addrinfo* hints, addrinfo** found) {
  static std::atomic<int (*)(const char*, const char*, const addrinfo*, addrinfo**)> next;
  const bool is_tap = shared != nullptr && host != nullptr && strcmp(host, journal::stream_host) == 0;
  // The numeric address only yields a list that the caller can free. Nothing connects to it.
  const int error = next_definition(next, "getaddrinfo")(is_tap ? "127.0.0.1" : host, service, hints, found);
  if (is_tap && error == 0) next_socket_is_tap = true;
  return error;
}

CORDON_INTERPOSE int socket(int domain, int type, int protocol) noexcept {
  static std::atomic<int (*)(int, int, int)> next;
  if (next_socket_is_tap.exchange(false)) return tap_descriptor;
  return next_definition(next, "socket")(domain, type, protocol);
}

CORDON_INTERPOSE int connect(int descriptor, const sockaddr* address, socklen_t size) {
  static std::atomic<int (*)(int, const sockaddr*, socklen_t)> next;
  return descriptor == tap_descriptor ? 0 : next_definition(next, "connect")(descriptor, address, size);
}

}  // namespace cordon::preload
