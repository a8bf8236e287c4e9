#include "base/print.hpp"

#include <unistd.h>

#include "base/github_commands.hpp"
#include "isolation/descriptor.hpp"

namespace cordon {
namespace {

bool write_lines(int descriptor, std::string_view text) {
  return write_all(descriptor, on_github_actions() ? without_commands(text, text_escapes) : text);
}

}  // namespace

void print_out(std::string_view text) {
  if (!write_lines(STDOUT_FILENO, text) && errno != EPIPE) throw_system_error("writing to standard output");
}

void print_err(std::string_view text) { write_lines(STDERR_FILENO, text); }

}  // namespace cordon
