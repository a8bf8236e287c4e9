// Ways for a test to go wrong, each in a function that its stack must name.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

[[gnu::noinline]] inline void store_at_zero() {
  volatile int* volatile zero = nullptr;
  *zero = 7;
}

[[gnu::noinline]] inline void block_for_ever() {
  for (volatile bool blocked = true; blocked;) pause();
}

[[gnu::noinline]] inline void quit_early() { std::exit(0); }

// Once a second thread has existed, malloc aborts with its lock held: a handler that allocates then hangs.
[[gnu::noinline]] inline void release_twice() {
  std::thread(getppid).join();
  void* volatile first = std::malloc(8192);
  void* volatile second = std::malloc(8192);
  for (int round = 0; round < 2; ++round) std::free(first);
  std::free(second);
}

inline void close_inherited_descriptors() { closefrom(STDERR_FILENO + 1); }

// The child runs the rest of the program and writes its report; the parent never does.
inline void let_a_child_finish() {
  if (fork() == 0) return;
  wait(nullptr);
  _exit(0);
}
