// The `main` of every Catch2 subject. It has options of its own, and SUBJECT_MAIN chooses a way to misbehave.
#define CATCH_CONFIG_RUNNER
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "catch2/framework.hpp"

#ifdef SUBJECT_HAS_CATCH2_3
namespace clara = Catch::Clara;
#else
namespace clara = Catch::clara;
#endif

int main(int count, char** arguments) {
  const char* const variable = std::getenv("SUBJECT_MAIN");
  const std::string mode = variable != nullptr ? variable : "";
  if (mode == "noisy") std::printf("starting\tup@file:1\n  no newline");
  if (mode == "deaf") return Catch::Session().run(2, std::array{"subject", "[tame]"}.data());

  char** const separator = std::find(arguments, arguments + count, std::string("--"));
  if (separator + 1 < arguments + count) std::printf("after the separator: %s\n", separator[1]);
  std::string flavour;
  bool loud = false;
  Catch::Session session;
  session.cli(session.cli() | clara::Opt(flavour, "name")["--flavour"] | clara::Opt(loud)["--loud"]);
  if (const int status = session.applyCommandLine(static_cast<int>(separator - arguments), arguments)) return status;
  if (!flavour.empty()) std::printf("flavour: %s\n", flavour.c_str());
  const int status = session.run();
  return mode == "sour" ? 3 : status;
}
