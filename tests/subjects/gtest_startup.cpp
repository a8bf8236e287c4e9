// Start-ups after which a forked copy would differ from a fresh process. Each case checks that it does not.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>

#include <cstdio>
#include <filesystem>
#include <functional>

#include "faults.hpp"
#include "habit.hpp"

namespace {

namespace fs = std::filesystem;

std::function<bool()> start_up() {
  if (has_habit("thread")) {
    std::thread(block_for_ever).detach();
    return [] { return std::distance(fs::directory_iterator("/proc/self/task"), {}) == 2; };
  }
  if (has_habit("child")) {
    const pid_t child = fork();
    if (child == 0) _exit(0);
    return [child] { return waitpid(child, nullptr, 0) == child; };
  }
  if (has_habit("open-file")) {
    const int file = open("/proc/self/exe", O_RDONLY);
    return [file] { return lseek(file, 1, SEEK_CUR) == 1; };
  }
  if (has_habit("shared-memory")) {
    void* const memory = mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return [memory] { return ++*static_cast<int*>(memory) == 1; };
  }
  if (has_habit("folder")) {
    static const fs::path folder = fs::temp_directory_path() / "made-at-start";
    mkdir(folder.c_str(), S_IRWXU);
    std::atexit([] { rmdir(folder.c_str()); });
    return [] { return is_directory(folder); };
  }
  if (has_habit("pid")) return [pid = getpid()] { return pid == getpid(); };
  if (has_habit("timer")) {
    alarm(600);
    return [] { return alarm(0) > 0; };
  }
  if (has_habit("seed")) {
    unsigned seed = 0;
    getrandom(&seed, sizeof seed, 0);
    return [seed] { return std::printf("seed %u\n", seed) > 0; };
  }
  if (has_habit("prints")) {
    std::printf("buffered banner;");
    std::fprintf(stderr, "written banner;");
  }
  return [] { return true; };
}

const std::function<bool()> is_as_fresh = start_up();

}  // namespace

TEST(StartUp, A) { EXPECT_TRUE(is_as_fresh()); }
TEST(StartUp, B) { EXPECT_TRUE(is_as_fresh()); }
TEST(StartUp, C) { EXPECT_TRUE(is_as_fresh()); }
