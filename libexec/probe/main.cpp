// cordon-probe: the test program that the conformance suite gives to executors.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "cordon/test.hpp"

namespace {

// The file gains a byte for each case that begins. Returns how many it had.
long count_a_start() {
  const char* const path = std::getenv("CORDON_PROBE_TALLY");
  const int file = open(path != nullptr ? path : "/dev/null", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  const long before = lseek(file, 0, SEEK_END);
  CORDON_CHECK(write(file, ".", 1) == 1);
  close(file);
  return before;
}

void hang() {
  for (;;) pause();
}

void add(const std::string& name, void (*test)(long earlier)) {
  cordon::client::add_case(name, [=] {
    const char* const stop = std::getenv("CORDON_PROBE_STOP_IN");
    if (stop != nullptr && stop == name) hang();
    test(count_a_start());
  });
}

}  // namespace

int main(int count, char** arguments) {
  // Bytes that a terminal, or a launcher that takes them for text, would change.
  add("prints", [](long /*earlier*/) { std::fputs("\n~.\r\n\x03\x04\x11\x13\x7f\xff", stdout); });
  add("fails", [](long earlier) { CORDON_CHECK(earlier < 0); });
  add("passes", [](long /*earlier*/) {});
  add("counts", [](long earlier) { std::printf("%ld", earlier); });
  add("crashes", [](long /*earlier*/) { raise(SIGSEGV); });
  add("hangs", [](long /*earlier*/) { hang(); });
  add("exits", [](long /*earlier*/) { _exit(0); });
  return cordon::client::run_cases(count, arguments);
}
