// A library to preload into a test program. In place of `main`, it forks the program CASES times in JOBS jobs, and each
// child exits at once. That is the least that a process for each case can cost. Each job prints how many of its
// children exited with 0.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace {

using Main = int(int, char**, char**);
using StartMain = int(Main*, int, char**, void*, void*, void*, void*);

bool succeeded(pid_t child) {
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int run_share(int first, int cases, int stride) {
  int passed = 0;
  for (int index = first; index < cases; index += stride) {
    const pid_t child = fork();
    if (child == 0) _exit(0);
    if (succeeded(child)) ++passed;
  }
  return passed;
}

int fork_in_loops(int argc, char** argv, char** /*environment*/) {
  if (argc != 3) {
    std::fputs("usage: LD_PRELOAD=fork_loop PROGRAM CASES JOBS\n", stderr);
    return 2;
  }
  const int cases = std::atoi(argv[1]);
  const int jobs = std::atoi(argv[2]);
  for (int job = 0; job < jobs; ++job) {
    if (fork() == 0) {
      std::printf("%d\n", run_share(job, cases, jobs));
      return 0;
    }
  }
  while (wait(nullptr) > 0) {
  }
  return 0;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int __libc_start_main(Main* /*main*/, int argc, char** argv, void* init, void* fini, void* loader_fini,
                                 void* stack_end) {
  auto* const start = reinterpret_cast<StartMain*>(dlsym(RTLD_NEXT, "__libc_start_main"));
  return start(fork_in_loops, argc, argv, init, fini, loader_fini, stack_end);
}
