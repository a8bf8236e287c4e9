// uses WAY [PATH]: reaches a file in one of the ways that real programs do. Exits with 0 if the file starts with 'g'.
// uses under COMMAND...: becomes the command, under a seccomp filter that has a listener.
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <string_view>
#include <utility>

namespace {

bool is_good(const char* path, int folder = AT_FDCWD) {
  const int file = openat(folder, path, O_RDONLY);
  char first = 0;
  const bool good = read(file, &first, 1) == 1 && first == 'g';
  close(file);
  return good;
}

bool reads_in_thread(char* path) {
  pthread_t thread{};
  void* result = nullptr;
  pthread_create(
      &thread, nullptr, [](void* name) { return is_good(static_cast<char*>(name)) ? name : nullptr; }, path);
  pthread_join(thread, &result);
  return result != nullptr;
}

bool reads_in_daemon(const char* path) {
  int ends[2];
  bool good = false;
  if (pipe(ends) != 0) return false;
  if (fork() == 0) {
    good = daemon(1, 0) == 0 && is_good(path);
    _exit(write(ends[1], &good, 1) == 1 ? 0 : 1);
  }
  return read(ends[0], &good, 1) == 1 && good;
}

// Nothing interrupts the opening of a file, so it has no loop for EINTR.
bool reads_among_signals(const char* path) {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) {};
  sigaction(SIGALRM, &action, nullptr);
  const itimerval often{{0, 50}, {0, 50}};
  setitimer(ITIMER_REAL, &often, nullptr);
  for (int round = 0; round < 20000; ++round) {
    if (!is_good(path)) return false;
  }
  return true;
}

bool reads_and_spoils_in_memory(const char* path) {
  void* const memory = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
  return memory != MAP_FAILED && std::exchange(*static_cast<char*>(memory), 'b') == 'g';
}

// The kernel allows one listener for each process.
bool makes_listener() {
  constexpr unsigned long new_listener = 1U << 3;
  sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  const sock_fprog filter{1, &allow};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return dup(static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, new_listener, &filter))) >= 0;
}

}  // namespace

int main(int count, char** words) {
  constexpr long io_uring_setup = 425;
  const std::string_view way = count > 1 ? words[1] : "";
  char* const path = words[count - 1];
  if (way == "under" && makes_listener()) execv(words[2], words + 2);
  if (int ends[2]; way == "datagram") return socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
  const bool passes = way == "read"      ? is_good(path)
                      : way == "thread"  ? reads_in_thread(path)
                      : way == "daemon"  ? reads_in_daemon(path)
                      : way == "at"      ? is_good("../data", open(path, O_PATH))
                      : way == "signals" ? reads_among_signals(path)
                      : way == "map"     ? reads_and_spoils_in_memory(path)
                      : way == "filter"  ? makes_listener()
                                         : way == "uring" && syscall(io_uring_setup, 0, nullptr) < 0;
  return passes ? 0 : 1;
}
