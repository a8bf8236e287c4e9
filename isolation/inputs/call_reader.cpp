#include "isolation/inputs/call_reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/xattr.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>

#include "isolation/inputs/interpreter.hpp"

namespace cordon {
namespace {

constexpr std::array harmless_devices{"/dev/full", "/dev/null",    "/dev/ptmx", "/dev/random",
                                      "/dev/tty",  "/dev/urandom", "/dev/zero"};
constexpr int most_interpreters = 6;

class CallReader {
 public:
  CallReader(const PendingCall& call, CallFindings& findings)
      : call_(call), findings_(findings), log_(findings.log), walk_{log_, findings.own_folders, call.thread} {}

  void read() {
    using Kind = WatchedCall::Kind;
    const std::size_t first = call_.what.place;
    const std::size_t second = first + (call_.what.has_folder ? 2 : 1);
    switch (call_.what.kind) {
      case Kind::look:
      case Kind::enter: return note(Use::looked_up, place_at(first, true));
      case Kind::inspect: return inspect(place_at(first, true));
      case Kind::open: return open(int_at(first + 1));
      case Kind::open_how: return open_how(first + 1);
      case Kind::overwrite: return open(O_WRONLY | O_CREAT | O_TRUNC);
      case Kind::alter: return open(O_WRONLY, false);
      case Kind::create: return create(place_at(first, false));
      case Kind::remove: return remove(place_at(first, false));
      case Kind::rename: return rename(place_at(first, false), place_at(second, false));
      case Kind::link: note(Use::read, place_at(first, true)); return create(place_at(second, false));
      case Kind::execute: return execute();
      case Kind::list: return list(walk_.to(int_at(0), ".", true));
      case Kind::socket: return make_socket(int_at(0), int_at(1) & ~(SOCK_CLOEXEC | SOCK_NONBLOCK));
      case Kind::bind:
      case Kind::connect: return use_address(call_.what.kind == Kind::bind);
      case Kind::reach_process: return reach_process(int_at(first));
      case Kind::share_object: return doubt_if(call_.arguments[0] != 0, "it shares an IPC object with other processes");
      case Kind::set_filter: return void(findings_.sets_filter = true);
      case Kind::unseen: return log_.doubt("it uses io_uring, mounts or another system call that cannot be followed");
    }
  }

 private:
  [[nodiscard]] int int_at(std::size_t place) const { return static_cast<int>(call_.arguments.at(place)); }

  void doubt_if(bool condition, std::string_view why) {
    if (condition) log_.doubt(std::string(why));
  }

  // Fewer bytes if the memory ends. The call itself then fails too.
  std::string bytes_at(std::uint64_t address, std::size_t size) {
    std::string bytes(size, '\0');
    const iovec here{bytes.data(), size};
    const iovec there{reinterpret_cast<void*>(address), size};
    const ssize_t count = process_vm_readv(call_.thread, &here, 1, &there, 1, 0);
    doubt_if(count < 0 && errno != EFAULT && errno != ESRCH, "the memory of one of its processes cannot be read");
    bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    return bytes;
  }

  // Page by page, since the next one may not be there.
  std::string path_at(std::size_t place) {
    constexpr std::size_t page = 4096;
    const std::uint64_t address = call_.arguments.at(place);
    std::string path = bytes_at(address, page - address % page);
    if (path.find('\0') == std::string::npos) path += bytes_at(address + path.size(), PATH_MAX);
    path.resize(std::strlen(path.c_str()));
    return path;
  }

  [[nodiscard]] int folder_for(std::size_t place) const { return call_.what.has_folder ? int_at(place - 1) : AT_FDCWD; }

  // An empty path stands for a descriptor, whose file was noted when it was opened.
  std::optional<Place> place_at(std::size_t place, bool follows_last) {
    std::string path = path_at(place);
    return path.empty() ? std::nullopt : walk_.to(folder_for(place), std::move(path), follows_last);
  }

  void note(Use use, const std::optional<Place>& place) {
    if (place && place->is_input) log_.note(use, place->path, place->facts);
  }

  void inspect(const std::optional<Place>& place) {
    if (place && place->is_input) log_.note_inspected(place->path, place->facts);
  }

  void replace(const std::optional<Place>& place) {
    if (place && place->is_input) log_.note_replaced(place->path, place->facts);
  }

  // It fails if something is there.
  void create(const std::optional<Place>& place) {
    note(Use::looked_up, place);
    if (place && place->facts.error != 0) replace(place);
  }

  void remove(const std::optional<Place>& place) {
    note(Use::looked_up, place);
    if (place && S_ISDIR(place->facts.mode)) note(Use::listed, place);
    if (place && place->facts.error == 0) replace(place);
  }

  void open(int flags, bool opens = true) {
    const bool creates = (flags & O_CREAT) != 0;
    if (creates && (flags & O_EXCL) != 0) return create(place_at(call_.what.place, false));
    const std::optional<Place> place = place_at(call_.what.place, true);
    if (!place || !place->is_input) return;
    const mode_t mode = place->facts.mode;
    if ((flags & O_PATH) != 0 || S_ISDIR(mode)) return inspect(place);
    if (opens && (S_ISCHR(mode) || S_ISBLK(mode) || S_ISFIFO(mode))) {
      doubt_if(std::ranges::count(harmless_devices, place->path) == 0, "it opens the device or pipe " + place->path);
      return note(Use::looked_up, place);
    }
    const int access = flags & O_ACCMODE;
    const bool empties = (flags & O_TRUNC) != 0;
    if (access == O_RDWR && !empties) return log_.note_read_and_written(place->path, place->facts);
    if (access != O_WRONLY && !empties) {
      note(Use::read, place);
    } else if (!creates) {
      note(Use::looked_up, place);
    }
    if (empties) return replace(place);
    if (creates || access != O_RDONLY) note(Use::written, place);
  }

  void open_how(std::size_t place) {
    std::array<std::uint64_t, 3> how{};  // flags, mode, and rules for the path
    bytes_at(call_.arguments.at(place), sizeof how).copy(reinterpret_cast<char*>(how.data()), sizeof how);
    constexpr std::uint64_t resolves_in_root = 0x10;
    doubt_if((how[2] & resolves_in_root) != 0, "it opens a file below a root of its own");
    open(static_cast<int>(how[0]));
  }

  void rename(const std::optional<Place>& from, const std::optional<Place>& to) {
    const auto flags = call_.what.number == SYS_renameat2 ? call_.arguments[4] : 0;
    doubt_if((flags & RENAME_EXCHANGE) != 0, "it exchanges two files");
    if (from && from->is_input && !S_ISREG(from->facts.mode) && from->facts.error == 0)
      log_.doubt("it moves " + from->path);
    note(Use::read, from);
    remove(from);
    if ((flags & RENAME_NOREPLACE) != 0) return create(to);
    if (to && S_ISDIR(to->facts.mode)) note(Use::listed, to);
    replace(to);
  }

  void list(const std::optional<Place>& place) {
    doubt_if(place && place->path == "/proc", "it looks at a process outside the test");
    note(Use::listed, place);
  }

  // The kernel itself opens a script's interpreter and a program's loader.
  void execute() {
    std::string path = path_at(call_.what.place);
    int folder = folder_for(call_.what.place);
    if (path.empty()) path = fmt::format("/proc/self/fd/{}", folder);
    for (int depth = 0; depth < most_interpreters && !path.empty(); ++depth) {
      const std::optional<Place> place = walk_.to(std::exchange(folder, AT_FDCWD), path, true);
      note(Use::read, place);
      if (place && !place->is_input) log_.note_kept_mode(place->path);
      // A link here is a descriptor's, for a file without a name.
      if (!place || !(S_ISREG(place->facts.mode) || S_ISLNK(place->facts.mode))) return;
      findings_.runs_privileged_program |= (place->facts.mode & (S_ISUID | S_ISGID)) != 0 ||
                                           getxattr(place->path.c_str(), "security.capability", nullptr, 0) > 0;
      const std::optional<std::string> interpreter = interpreter_of(place->path);
      if (!interpreter) return log_.doubt("what the kernel loads to run " + place->path + " cannot be told");
      path = *interpreter;
    }
  }

  // A datagram can go to any address, with no call that is watched.
  void make_socket(int family, int type) {
    doubt_if(family != AF_UNIX || (type != SOCK_STREAM && type != SOCK_SEQPACKET),
             "it uses a network or datagram socket");
  }

  void use_address(bool binds) {
    constexpr std::size_t name_offset = offsetof(sockaddr_un, sun_path);
    sockaddr_un address{};
    const std::string bytes =
        bytes_at(call_.arguments[1], std::min<std::size_t>(static_cast<socklen_t>(call_.arguments[2]), sizeof address));
    bytes.copy(reinterpret_cast<char*>(&address), sizeof address);
    if (address.sun_family != AF_UNIX || bytes.size() <= name_offset) return;
    const std::string name = bytes.substr(name_offset);
    if (name.front() == '\0') {
      if (binds) findings_.bound_names.insert(name);
      return doubt_if(!findings_.bound_names.contains(name), "it connects to a socket outside the test");
    }
    const std::optional<Place> place = walk_.to(AT_FDCWD, name.substr(0, name.find('\0')), !binds);
    if (binds) return create(place);
    if (place && place->is_input && S_ISSOCK(place->facts.mode)) log_.doubt("it connects to " + place->path);
    note(Use::looked_up, place);
  }

  // Zero is its own process group, and a negative number is another, or all processes.
  void reach_process(pid_t process) {
    if (process == 0 || process == call_.thread || process == INT_MIN) return;
    doubt_if(process == -1 || !is_inside_test(std::abs(process)), "it reaches a process outside the test");
  }

  const PendingCall& call_;
  CallFindings& findings_;
  UseLog& log_;
  PathWalk walk_;
};

}  // namespace

void read_call(const PendingCall& call, CallFindings& findings) { CallReader(call, findings).read(); }

}  // namespace cordon
