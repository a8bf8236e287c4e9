// Cases that take too much, each within a bound of its own, and cases that only seem to.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <thread>

namespace {

constexpr std::size_t mebibyte = 1 << 20;

void* take_memory(std::size_t mebibytes) {
  void* const block = mmap(nullptr, mebibytes * mebibyte, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return std::memset(block, 1, mebibytes * mebibyte);
}

[[noreturn]] void stay() {
  for (;;) pause();
}

void start_children(int count, void (*life)()) {
  for (int index = 0; index < count; ++index) {
    if (fork() != 0) continue;
    life();
    _exit(0);
  }
}

void await_children() {
  while (wait(nullptr) > 0) continue;
}

void spin(double seconds) {
  const std::clock_t start = std::clock();
  while (static_cast<double>(std::clock() - start) < seconds * CLOCKS_PER_SEC) continue;
}

void write_large_file() {
  const int file = open((testing::TempDir() + "/large").c_str(), O_WRONLY | O_CREAT, S_IRWXU);
  EXPECT_NE(pwrite(file, "x", 1, 8 * mebibyte), 0);
}

void hoard() {
  for (int round = 0; round < 600; ++round) take_memory(1);
  stay();
}

}  // namespace

TEST(Modest, First) {}

TEST(Memory, Hog) { hoard(); }

TEST(Memory, Spike) { munmap(take_memory(130), 130 * mebibyte); }

TEST(Modest, AfterSpike) {}

TEST(Memory, Crowd) {
  start_children(6, [] {
    take_memory(50);
    stay();
  });
  stay();
}

TEST(Modest, SharesPages) {
  void* const block = take_memory(70);
  start_children(6, [] { spin(0.02); });
  await_children();
  EXPECT_EQ(std::system("true"), 0);
  munmap(block, 70 * mebibyte);
}

TEST(Processes, Storm) {
  for (int doubling = 0; doubling < 8; ++doubling) fork();
  stay();
}

TEST(Processes, Threads) {
  for (int index = 0; index < 100; ++index) std::thread(stay).detach();
  stay();
}

TEST(Modest, ManyInTurn) {
  for (int round = 0; round < 60; ++round) {
    start_children(1, [] {});
    await_children();
  }
}

TEST(Cpu, Spin) { spin(60); }

TEST(Cpu, InThread) { std::thread(spin, 60).join(); }

TEST(Cpu, InChild) {
  start_children(1, [] { spin(60); });
  await_children();
}

TEST(Busy, One) { spin(0.3); }

TEST(Busy, Two) { spin(0.3); }

TEST(Busy, Three) { spin(0.3); }

TEST(File, Large) { write_large_file(); }

TEST(File, Heedless) {
  std::signal(SIGXFSZ, SIG_IGN);
  write_large_file();
}

TEST(Modest, Last) {}
