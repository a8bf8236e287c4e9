// cordon, the controller.
#include <fcntl.h>
#include <fmt/format.h>
#include <sysexits.h>
#include <unistd.h>

#include "cli/verbs.hpp"
#include "report/text.hpp"
#include "run/lone_executor.hpp"
#include "suite/usage_error.hpp"

int main(int count, char** words) {
  using namespace cordon;
  // A closed standard stream must not lend its number to a pipe.
  for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  try {
    return run_command_line(std::vector<std::string>(words + 1, words + count));
  } catch (const Interrupted& interruption) {
    return 128 + interruption.signal;
  } catch (const std::exception& error) {
    std::fputs(fmt::format("cordon: {}\n", printable_block(error.what())).c_str(), stderr);
    return dynamic_cast<const UsageError*>(&error) != nullptr ? 2 : EX_SOFTWARE;
  }
}
