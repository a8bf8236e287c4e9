#define CATCH_CONFIG_RUNNER
#include <cstdlib>
#include <iostream>

#include "support/catch.hpp"
#include "support/skip.hpp"

namespace {

constexpr int skipped_status = 77;
bool has_skipped = false;

}  // namespace

// Catch2 2 cannot skip, but this exception ends a test quietly.
void cordon::testing::skip(const std::string& reason) {
  const char* const ci = std::getenv("CI");
  if (ci != nullptr && std::string(ci) == "true") FAIL("CI runs every test, but " << reason);
  std::cout << "SKIPPED " << Catch::getResultCapture().getCurrentTestName() << ": " << reason << '\n';
  has_skipped = true;
  throw Catch::TestFailureException();
}

int main(int argc, char** argv) {
  const int status = Catch::Session().run(argc, argv);
  // Catch2 2 exits with the number of failures.
  if (status == skipped_status) return 1;
  return status == 0 && has_skipped ? skipped_status : status;
}
