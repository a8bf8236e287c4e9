// fork_loop CASES JOBS: the least that a process for each case can cost. Each job prints how many of its children
// exited with 0.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace {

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

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: fork_loop CASES JOBS\n", stderr);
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
}
