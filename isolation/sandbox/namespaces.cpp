#include "isolation/sandbox/namespaces.hpp"

#include <fmt/format.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <sstream>

#include "isolation/descriptor.hpp"

namespace cordon {
namespace {

// Root may keep every id, so that files show their true owners. Anyone else may keep only their own.
bool map_ids(pid_t child, std::string_view map, unsigned own) {
  const std::string path = fmt::format("/proc/{}/{}", child, map);
  std::istringstream ranges(read_file(fmt::format("/proc/self/{}", map)).value_or(""));
  std::string all;
  for (std::uint32_t first = 0, outside = 0, count = 0; ranges >> first >> outside >> count;) {
    all += fmt::format("{0} {0} {1}\n", first, count);
  }
  if (geteuid() == 0 && write_setting(path, all)) return true;
  write_setting(fmt::format("/proc/{}/setgroups", child), "deny");
  return write_setting(path, fmt::format("{0} {0} 1", own));
}

}  // namespace

pid_t fork_into_namespaces(bool own_network) {
  const int kinds = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | (own_network ? CLONE_NEWNET : 0);
  Pipe gate = make_pipe();
  const auto child = static_cast<pid_t>(checked(
      "creating namespaces", [&] { return syscall(SYS_clone, kinds | SIGCHLD, nullptr, nullptr, nullptr, 0); }));
  if (child == 0) {
    gate.write_end = Descriptor();
    if (char go = 0; retry_interrupted([&] { return read(gate.read_end.get(), &go, 1); }) != 1) _exit(1);
    return 0;
  }
  if (map_ids(child, "uid_map", geteuid()) && map_ids(child, "gid_map", getegid())) {
    write_all(gate.write_end.get(), "g");
    return child;
  }
  const int error = errno;
  gate.write_end = Descriptor();
  retry_interrupted([&] { return waitpid(child, nullptr, 0); });
  throw std::system_error(error, std::generic_category(), "keeping the user's ids in a namespace");
}

void start_loopback() {
  const Descriptor any(checked("creating a socket", [] { return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0); }));
  ifreq request{};
  std::string_view("lo").copy(request.ifr_name, sizeof request.ifr_name);
  request.ifr_flags = IFF_UP;
  checked("starting the loopback interface", [&] { return ioctl(any.get(), SIOCSIFFLAGS, &request); });
  // A connection in TIME_WAIT would keep the next case from its port.
  if (!write_setting("/proc/sys/net/ipv4/tcp_max_tw_buckets", "0")) throw_system_error("turning off TIME_WAIT");
  // Outside, root would have the capability for low ports.
  if (geteuid() == 0) write_setting("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
}

// Files that are named after a process, such as a sanitizer's log, would collide if every sandbox counted from 2.
void scatter_process_ids() {
  const long most = std::strtol(read_file("/proc/sys/kernel/pid_max").value_or("32768").c_str(), nullptr, 10);
  std::random_device source;
  write_setting("/proc/sys/kernel/ns_last_pid", std::to_string(std::uniform_int_distribution(1L, most - 1)(source)));
}

bool holds_system_v_objects() {
  shm_info memory{};
  seminfo semaphores{};
  msginfo queues{};
  shmctl(0, SHM_INFO, reinterpret_cast<shmid_ds*>(&memory));
  semctl(0, 0, SEM_INFO, &semaphores);
  msgctl(0, MSG_INFO, reinterpret_cast<msqid_ds*>(&queues));
  return memory.used_ids + semaphores.semusz + queues.msgpool > 0;
}

}  // namespace cordon
