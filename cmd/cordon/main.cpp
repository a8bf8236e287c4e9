// cordon, the controller.
#include <fcntl.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/print.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "cli/verbs.hpp"

int main(int count, char** words) {
  using namespace cordon;
  // A closed standard stream must not lend its number to a pipe.
  for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  std::signal(SIGCHLD, SIG_DFL);  // if it were still ignored, no child could be waited for
  try {
    return run_command_line(std::vector<std::string>(words + 1, words + count));
  } catch (const Interrupted& interruption) {
    return 128 + interruption.signal;
  } catch (const std::exception& error) {
    print_err("cordon: {}\n", printable_block(error.what()));
    return dynamic_cast<const UsageError*>(&error) != nullptr ? 2 : EX_SOFTWARE;
  }
}
