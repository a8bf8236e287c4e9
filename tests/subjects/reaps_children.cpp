// Waits for children as GLib does: until a pidfd is readable, and then once, without blocking.
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <thread>

namespace {

constexpr int rounds = 150;

int missed_children(const std::function<void()>& in_child, int signal = 0) {
  int missed = 0;
  for (int round = 0; round < rounds; ++round) {
    const pid_t child = fork();
    if (child == 0) in_child();
    pollfd ended{static_cast<int>(syscall(SYS_pidfd_open, child, 0)), POLLIN, 0};
    if (signal != 0) kill(child, signal);
    poll(&ended, 1, -1);
    if (waitpid(child, nullptr, WNOHANG) != child) {
      ++missed;
      waitpid(child, nullptr, 0);
    }
    close(ended.fd);
  }
  return missed;
}

void sleep_for_ever() {
  for (;;) pause();
}

TEST(Child, Exits) {
  EXPECT_EQ(missed_children([] { _exit(3); }), 0);
}

TEST(Child, IsKilled) { EXPECT_EQ(missed_children(sleep_for_ever, SIGKILL), 0); }

TEST(Child, IsTerminated) { EXPECT_EQ(missed_children(sleep_for_ever, SIGTERM), 0); }

TEST(Child, ExitsFromAThread) {
  EXPECT_EQ(missed_children([] {
              std::thread(sleep_for_ever).detach();
              std::thread([] { _exit(3); }).join();
            }),
            0);
}

TEST(Child, OutlivesItsMainThread) {
  EXPECT_EQ(missed_children([] {
              std::thread([main_thread = pthread_self()] { pthread_join(main_thread, nullptr); }).detach();
              syscall(SYS_exit, 0);
            }),
            0);
}

TEST(Child, RunsAProgram) {
  EXPECT_EQ(missed_children([] { _exit(execlp("true", "true", nullptr)); }), 0);
}

}  // namespace
