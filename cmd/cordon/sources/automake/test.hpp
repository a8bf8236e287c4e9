// The tests of a folder, each with the parts of the command that Automake's harness would run for it.
#pragma once

#include <cstdint>

#include "sources/automake/folder.hpp"

namespace cordon::automake {

struct Test {
  enum class Driver : std::uint8_t {
    exit_status,  // Automake's test-driver, or a harness that has no driver
    tap,          // Automake's tap-driver.sh or tap-driver.pl
    custom,       // only its .trs file tells the result
    own_rule,     // the project has a rule of its own for the log
  };

  const Recipe* recipe = nullptr;
  std::string name;  // as in TESTS
  std::string log;   // empty in the serial harness
  std::string file;  // the name, after the folder in which the harness finds it
  Words needs;       // the prerequisites of its log
  bool is_expected_to_fail = false;
  bool has_hard_errors = false;  // exit status 99
  Driver driver = Driver::exit_status;
  bool merges_streams = false;
  bool ignores_exit_status = false;

  // Shell code. The command is these parts in this order, with the file before the redirections.
  std::string environment;
  std::string custom_driver;  // followed by the harness's options
  std::string driver_flags;
  std::string compiler;
  std::string redirections;

  // Shell code that sets the harness's variables, such as $tst, which the other parts may use.
  [[nodiscard]] std::string harness_variables() const;
};

// In the order of TESTS, and each once. They point into the folder.
std::vector<Test> tests_of(const Folder& folder);

// Whether the word names a shell or perl, which is then usually followed by a script.
bool is_interpreter(const std::string& word);

}  // namespace cordon::automake
