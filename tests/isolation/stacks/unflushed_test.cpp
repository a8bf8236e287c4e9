#include "isolation/stacks/stack_reader.hpp"
#include "support/catch.hpp"
#include "traced_subject.hpp"

namespace cordon {
namespace {

TEST_CASE("text left in buffers is recovered, however the program is linked") {
  const std::string build = GENERATE("prints-copied", "prints-shared", "prints-static");
  CAPTURE(build);
  StackReader reader;
  const auto left_by = [&](const std::string& scenario) {
    TracedSubject subject(built_subject(build), {scenario});
    const UnflushedOutput output = reader.read_unflushed(subject.run_to_exit());
    return std::vector{output.out, output.err};
  };
  using Texts = std::vector<std::string>;

  CHECK(left_by("nothing") == Texts{"", ""});
  CHECK(left_by("stdio") == Texts{"from C, from C++", ""});
  CHECK(left_by("line-buffered") == Texts{"from C, from C++", ""});
  CHECK(left_by("unsynchronised") == Texts{"out", "log"});
  CHECK(left_by("swapped") == Texts{"out", "err, log"});
  CHECK(left_by("damaged") == Texts{"", ""});

  const std::string tail = left_by("long").front();
  CHECK(tail.size() == 1 << 20);
  CHECK(tail.ends_with("xxend"));
}

}  // namespace
}  // namespace cordon
