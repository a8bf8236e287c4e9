// cordon, the controller.
#include <fcntl.h>
#include <fmt/core.h>
#include <sysexits.h>
#include <unistd.h>

#include "cli/verbs.hpp"
#include "report/text.hpp"
#include "suite/usage_error.hpp"

int main(int count, char** words) {
  using namespace cordon;
  // A closed standard stream must not lend its number to a pipe.
  for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  try {
    const auto parsed = parse_arguments(std::vector<std::string>(words + 1, words + count));
    if (const int* const status = std::get_if<int>(&parsed)) return *status;
    const auto& arguments = std::get<Arguments>(parsed);
    return arguments.verb == Arguments::Verb::list ? list_verb(arguments) : run_verb(arguments);
  } catch (const std::exception& error) {
    std::fputs(fmt::format("cordon: {}\n", printable_block(error.what())).c_str(), stderr);
    return dynamic_cast<const UsageError*>(&error) != nullptr ? 2 : EX_SOFTWARE;
  }
}
