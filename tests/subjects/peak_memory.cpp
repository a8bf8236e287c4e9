// Runs a command, and writes to ./peak the most KiB that any one process of its tree held.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

int main(int /*count*/, char** words) {
  if (fork() == 0) _exit(execv(words[1], words + 1));
  int status = 0;
  rusage usage{};
  wait3(&status, 0, &usage);
  std::ofstream("peak") << usage.ru_maxrss;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
