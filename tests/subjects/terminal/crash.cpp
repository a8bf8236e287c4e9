// Faults after a line of input. Its argument says what becomes of the fault.
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <string_view>

namespace {

sigjmp_buf recovery;

void stumble(volatile int* nowhere) { *nowhere = 1; }

}  // namespace

int main(int /*count*/, char** arguments) {
  const std::string_view how = arguments[1];
  if (how == "handled") signal(SIGSEGV, [](int) { _exit(0); });
  if (how == "recovered") signal(SIGSEGV, [](int) { siglongjmp(recovery, 1); });
  std::puts("last words");
  if (how != "at once") std::getchar();
  if (sigsetjmp(recovery, 1) == 0) stumble(nullptr);
}
